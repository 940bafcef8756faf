#include <fmt/format.h>

#include <algorithm>

#include "formats/doc/fields.h"
#include "logs/inspect/inspection.h"
#include "logs/inspect/verdict.h"
#include "logs/metrics.h"

namespace muster {
namespace {

Doc run_to_doc(const NcclRun& run) {
  Doc rows = Doc::array();
  for (const NcclRow& row : run.rows) {
    rows.push(Doc::object({{"sizeBytes", row.size_bytes},
                           {"timeUs", row.time_us},
                           {"algBandwidthGBps", row.alg_bandwidth_gbps},
                           {"busBandwidthGBps", row.bus_bandwidth_gbps}}));
  }
  Doc doc = Doc::object({{"complete", run.complete()}, {"dataCheck", name_of(run.data_check())}});
  for (const auto& [key, text] :
       {std::pair("program", &run.program), {"version", &run.version}, {"host", &run.host}}) {
    if (!text->empty()) doc.add(key, *text);
  }
  doc.add("ranks", run.ranks);
  doc.add("hosts", to_doc(Strings(run.hosts.begin(), run.hosts.end())));
  if (!run.by_size.empty()) {
    doc.add(std::string(kBusBandwidth), run.bus_bandwidth_gbps());
    doc.add(std::string(kAlgBandwidth), run.alg_bandwidth_gbps());
  }
  if (run.average_bus_bandwidth_gbps) doc.add("averageBusBandwidthGBps", *run.average_bus_bandwidth_gbps);
  doc.add("rows", std::move(rows));
  return doc;
}

Doc gpus_to_doc(const std::vector<GpuSnapshot>& snapshots) {
  Doc gpus = Doc::array();
  for (const GpuSnapshot& snapshot : snapshots) {
    for (const GpuState& gpu : snapshot.gpus) {
      Doc doc = to_doc(gpu);
      doc.find("fabric")->add("health", name_of(fabric_health(gpu)));
      doc.find("fabric")->add("domain", gpu.fabric.domain());
      if (!snapshot.host.empty()) doc.add("host", snapshot.host);
      gpus.push(std::move(doc));
    }
  }
  return gpus;
}

class InspectionText {
 public:
  explicit InspectionText(const Inspection& inspection)
      : inspection_(inspection), seen_(inspection.observation) {}

  std::string write() {
    constexpr auto kHeadings = std::to_array<std::string_view>({"PASSED", "COULD NOT TEST", "FAILED"});
    text_ = printable(fmt::format("{}  {}: {}", kHeadings.at(static_cast<size_t>(inspection_.verdict)),
                                  inspection_.source, inspection_.reason)) +
            "\n";
    Strings formats;
    for (const LogFormat format : inspection_.formats) formats.emplace_back(name_of(format));
    row("format", join(formats, ", ") + (seen_.training ? " (" + seen_.training->profile + ")" : ""));
    each("run", inspection_.runs, describe_run);
    each("figure", seen_.figures, describe_figure);
    if (seen_.training) write_training(*seen_.training);
    if (const auto& counts = inspection_.dcgm) {
      row("results", fmt::format("{} passed, {} failed, {} warned, {} skipped", counts->passed,
                                 counts->failed, counts->warned, counts->skipped));
    }
    if (!seen_.transports.empty()) row("network", join(seen_.transports, ", "));
    for (const auto& [name, value] : seen_.facts) row("fact", fmt::format("{}: {}", name, value));
    write_complaints();
    for (const std::string& warning : inspection_.warnings) row("warning", warning);
    return text_;
  }

 private:
  static constexpr size_t kMaxShown = 24;

  void row(std::string_view label, std::string_view words) {
    text_ += fmt::format("  {:<10}{}\n", label, printable(words));
  }

  template <class Items, class Describe>
  void each(std::string_view label, const Items& items, Describe describe) {
    for (size_t i = 0; i < std::min(items.size(), kMaxShown); ++i) row(label, describe(items[i]));
    if (items.size() > kMaxShown)
      row("", fmt::format("and {} more, which -o json lists", items.size() - kMaxShown));
  }

  static std::string describe_run(const NcclRun& run) {
    Strings parts{run.host, run.program};
    std::erase(parts, "");
    if (run.ranks > 0)
      parts.push_back(count_of(static_cast<size_t>(run.ranks), "rank") + " listed on " +
                      count_of(run.hosts.size(), "host"));
    parts.push_back(count_of(run.rows.size(), "row"));
    if (!run.by_size.empty()) {
      parts.push_back(fmt::format("up to {} bytes", run.by_size.rbegin()->first));
      parts.push_back(fmt::format("{} {} GB/s", run.collapses() ? "falling to" : "best",
                                  format_figure(run.bus_bandwidth_gbps())));
    }
    parts.push_back(fmt::format("data {}", name_of(run.data_check())));
    if (!run.complete()) parts.emplace_back("incomplete");
    return join(parts, ", ");
  }

  static std::string describe_figure(const Figure& figure) {
    const Metric* metric = find_metric(figure.metric);
    std::string words = figure.metric + " " + format_figure(figure.value);
    if (metric != nullptr && !metric->unit.empty()) words += fmt::format(" {}", metric->unit);
    if (const std::string site = describe_site(figure.site); !site.empty()) words += " on " + site;
    return words;
  }

  void write_training(const TrainingDetails& training) {
    std::string steps = fmt::format("{} logged, up to {}", training.logged_steps, training.highest_step);
    if (training.last_loss) steps += ", last loss " + format_figure(*training.last_loss);
    if (training.last_checkpoint_step)
      steps += fmt::format(", last checkpoint at {}", *training.last_checkpoint_step);
    row("steps", steps + ", " + count_of(static_cast<size_t>(training.interruptions), "interruption"));
    if (!training.training_time) return;
    row("time",
        fmt::format(
            "{:.1f} s from the first step; {:.1f} lost, {:.1f} rescheduling, {:.1f} starting, {:.1f} saving",
            *training.training_time, training.lost_work_time, training.reschedule_time, training.resume_time,
            training.checkpoint_save_time));
  }

  void write_complaints() {
    const auto describe = [](const Complaint& complaint) {
      const std::string site = describe_site(complaint.site);
      return fmt::format("[{}] {}{}", name_of(complaint.failure_class), site.empty() ? "" : site + ": ",
                         complaint.message);
    };
    std::vector<Complaint> faults;
    std::vector<Complaint> evidence;
    for (const Complaint& complaint : seen_.complaints)
      (complaint.own_fault ? faults : evidence).push_back(complaint);
    each("fault", faults, describe);
    each("evidence", evidence, describe);
  }

  const Inspection& inspection_;
  const Observation& seen_;
  std::string text_;
};

}  // namespace

Doc inspection_to_doc(const Inspection& inspection) {
  const Observation& seen = inspection.observation;
  Doc doc = Doc::object({{"result", name_of(inspection.verdict)},
                         {"reason", inspection.reason},
                         {"file", inspection.source},
                         {"format", name_of(inspection.formats[0])},
                         {"formats", to_doc(inspection.formats)},
                         {"complete", seen.complete},
                         {"figures", to_doc(seen.figures)},
                         {"complaints", to_doc(seen.complaints)},
                         {"warnings", to_doc(inspection.warnings)},
                         {"transports", to_doc(seen.transports)},
                         {"facts", to_doc(seen.facts)}});
  const auto has = [&](LogFormat format) { return std::ranges::count(inspection.formats, format) > 0; };
  if (has(LogFormat::kNcclTests) || has(LogFormat::kJob)) {
    Doc runs = Doc::array();
    for (const NcclRun& run : inspection.runs) runs.push(run_to_doc(run));
    doc.add("runs", std::move(runs));
  }
  if (seen.training) doc.add("training", to_doc(*seen.training));
  if (const auto& counts = inspection.dcgm) {
    doc.add("dcgm", Doc::object({{"passed", counts->passed},
                                 {"failed", counts->failed},
                                 {"warned", counts->warned},
                                 {"skipped", counts->skipped}}));
  }
  if (!inspection.snapshots.empty()) doc.add("gpus", gpus_to_doc(inspection.snapshots));
  if (has(LogFormat::kKernel)) doc.add("kernelEvents", to_doc(inspection.kernel_events));
  return doc;
}

std::string inspection_to_text(const Inspection& inspection) { return InspectionText(inspection).write(); }

}  // namespace muster
