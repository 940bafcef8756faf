#include "logs/inspect/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "logs/single_rank.h"

namespace muster {
namespace {

bool is_hardware_class(FailureClass failure_class) { return failure_class >= FailureClass::kNetwork; }

std::string with_site(const Complaint& complaint) {
  const std::string site = describe_site(complaint.site);
  return site.empty() ? complaint.message : site + ": " + complaint.message;
}

std::string why_nccl_is_incomplete(const Inspection& inspection) {
  const auto run = std::ranges::find_if_not(inspection.runs, &NcclRun::complete);
  if (run == inspection.runs.end())
    return inspection.observation.figures.empty() ? "the benchmark gave no result" : "the log is cut off";
  const std::string which =
      inspection.runs.size() == 1 ? "the run" : fmt::format("run {}", run - inspection.runs.begin() + 1);
  if (run->by_size.empty())
    return run->has_footer() ? which + " has no readable row"
                             : "the log is cut off: " + which + " has no rows";
  return fmt::format("the log is cut off: {} reaches {} bytes and has no footer", which,
                     run->by_size.rbegin()->first);
}

std::string why_training_is_incomplete(const TrainingDetails& training) {
  if (training.logged_steps == 0) return "the log is cut off before its first training step";
  const std::string total = training.total_steps ? fmt::format(" of {}", *training.total_steps) : "";
  if (!training.exit_error.empty())
    return fmt::format("a process failed after step {}{} ({})", training.last_step, total,
                       training.exit_error);
  return fmt::format("the log is cut off at step {}{}, before the end of training", training.last_step,
                     total);
}

std::string why_incomplete(const Inspection& inspection) {
  const auto& training = inspection.observation.training;
  switch (inspection.formats[0]) {
    case LogFormat::kNcclTests:
      if (training && std::ranges::all_of(inspection.runs, &NcclRun::complete)) break;
      return why_nccl_is_incomplete(inspection);
    case LogFormat::kDcgm:
      return "DCGM's report is cut off or broken";
    case LogFormat::kNvidiaSmi:
      return "the output is cut off, lacks a GPU, or has none of the fields that show a GPU's health";
    case LogFormat::kKernel:
      return "the log is cut off: it speaks of an Xid or SXid that it does not hold";
    case LogFormat::kJob:
      return "the log holds no result";
    default:
      break;
  }
  return training ? why_training_is_incomplete(*training) : "the log is cut off";
}

std::string why_passed(const Inspection& inspection) {
  switch (inspection.formats[0]) {
    case LogFormat::kNcclTests:
      return inspection.observation.data_check == DataCheck::kPassed
                 ? "complete, and its data was right"
                 : "complete, but its data was not checked";
    case LogFormat::kTraining:
      return fmt::format("training ran to step {}", inspection.observation.training->last_step);
    case LogFormat::kDcgm:
      return "no DCGM test failed";
    case LogFormat::kKernel:
      return inspection.kernel_events.empty() ? "it holds no Xid or other sign of a fault"
                                              : "none of its messages shows a hardware fault";
    case LogFormat::kNvbandwidth:
    case LogFormat::kPerftest:
      return "complete; only a --threshold judges its figures";
    case LogFormat::kIbstat:
    case LogFormat::kMlxlink:
      return "no port shows a fault";
    default:
      return "no GPU shows a fault";
  }
}

/// Why the figures of nccl-tests may not be those of the job that was meant, or nothing.
std::string why_ranks_were_apart(const Inspection& inspection) {
  if (ran_as_single_rank(inspection.observation)) return kSingleRankWords;
  std::set<uint64_t> tasks;
  // Without the launcher's tags, only their hosts tell its tasks apart.
  std::set<std::string_view> hosts;
  bool crossed = false;
  for (const NcclRun& run : inspection.runs) {
    // Copies that start together write into each other's lists of ranks.
    const bool mixed = run.repeats_rank_0;
    crossed |= run.hosts.size() > 1 && !mixed;
    if (!run.host.empty() || (run.hosts.size() != 1 && !mixed)) continue;
    tasks.insert(run.source);
    hosts.insert(run.hosts.begin(), run.hosts.end());
  }
  if (tasks.size() < 2 && (hosts.size() < 2 || crossed)) return "";
  return fmt::format(
      "{} each ran a test of their own, so nothing crossed the network; is it built with MPI?{}",
      tasks.size() < 2 ? count_of(hosts.size(), "host") : count_of(tasks.size(), "task") + " of one launcher",
      tasks.size() < 2 ? " To judge single nodes, give a file for each" : "");
}

void add_warnings(Inspection& inspection) {
  const Observation& seen = inspection.observation;
  size_t unreadable = 0;
  for (const NcclRun& run : inspection.runs) unreadable += run.unreadable_rows;
  if (unreadable > 0) inspection.warnings.push_back("left out " + count_of(unreadable, "broken row"));
  if (!inspection.runs.empty() && seen.complete && seen.data_check == DataCheck::kUnchecked)
    inspection.warnings.emplace_back("the data was not checked; run nccl-tests with -c 1");
  if (std::string why = why_ranks_were_apart(inspection); !why.empty())
    inspection.warnings.push_back(std::move(why));
  if (seen.hosts > 1 && contains(seen.transports, "Socket"))
    inspection.warnings.emplace_back(
        "NCCL used TCP sockets; on nodes with RDMA adapters that is a configuration fault");
  if (seen.training && seen.training->only_warmup)
    inspection.warnings.emplace_back(
        "the run is still in its warm-up, so avgStepTimeSec comes from warm-up steps");
}

struct LogJudge {
  Inspection& inspection;

  // The first reason for the worst verdict stands.
  void settle(LogVerdict verdict, std::string reason) const {
    if (verdict <= inspection.verdict) return;
    inspection.verdict = verdict;
    inspection.reason = std::move(reason);
  }

  void weigh_complaints() const {
    const Observation& seen = inspection.observation;
    // A benchmark that stopped has measured nothing, and the first to complain is as often a victim as the
    // cause.
    const bool job_stopped =
        !seen.complete && (seen.training || std::ranges::count(inspection.formats, LogFormat::kJob) > 0);
    const bool benchmark_stopped = !seen.complete && inspection.formats[0] == LogFormat::kNcclTests &&
                                   !(job_stopped && std::ranges::all_of(inspection.runs, &NcclRun::complete));
    for (const Complaint& complaint : seen.complaints) {
      const bool explains = &complaint == seen.complaints.data() && (benchmark_stopped || job_stopped);
      if (!complaint.fatal && !explains) continue;
      const bool certain = complaint.own_fault || complaint.failure_class == FailureClass::kWrongData;
      const bool fails = is_hardware_class(complaint.failure_class) && (certain || !benchmark_stopped);
      const std::string site = describe_site(complaint.site);
      const std::string words = certain ? with_site(complaint)
                                        : fmt::format("{}{}{}: {}", error_words(complaint.failure_class),
                                                      site.empty() ? "" : " on ", site, complaint.message);
      settle(fails ? LogVerdict::kFailed : LogVerdict::kCouldNotTest, words);
    }
  }

  // One sweep cannot tell a setting from a faulty part. A user's threshold says what speed is enough.
  void weigh_collapse(const std::vector<FigureTest>& thresholds) const {
    const auto on_bandwidth = [](const FigureTest& test) {
      return test.metric == kBusBandwidth || test.metric == kAlgBandwidth;
    };
    if (!inspection.bandwidth_collapses || std::ranges::any_of(thresholds, on_bandwidth)) return;
    settle(LogVerdict::kCouldNotTest,
           "the bandwidth collapses at the largest size; run `muster diagnose` on its hosts, or say what is "
           "enough with --threshold");
  }

  void apply(const FigureTest& test) const {
    const Observation& seen = inspection.observation;
    if (std::string why = why_ranks_were_apart(inspection); !why.empty() && test.metric == kBusBandwidth)
      return settle(LogVerdict::kCouldNotTest, std::move(why));
    bool measured = false;
    for (const Figure& figure : seen.figures) {
      if (figure.metric != test.metric) continue;
      measured = true;
      // A sweep that is cut off may not have reached its best size.
      if (test.holds(figure.value) || !seen.complete) continue;
      const std::string site = describe_site(figure.site);
      settle(LogVerdict::kFailed,
             fmt::format("{}{} is {}, which misses '{}'", site.empty() ? "" : site + ": ", test.metric,
                         format_figure(figure.value), test.expression));
    }
    if (!measured) settle(LogVerdict::kCouldNotTest, fmt::format("the log gives no {}", test.metric));
    if (!seen.complete)
      inspection.warnings.push_back("the threshold on " + test.metric +
                                    " was not applied to a part of a run");
  }
};

}  // namespace

std::string describe_site(const Site& site) {
  const std::string host = site.host.empty() && site.node ? fmt::format("node {}", *site.node) : site.host;
  return host.empty() || site.device.empty() ? host + site.device : host + " " + site.device;
}

void judge_inspection(Inspection& inspection, const std::vector<FigureTest>& thresholds) {
  const LogJudge judge{inspection};
  add_warnings(inspection);
  judge.weigh_complaints();
  if (!inspection.observation.complete) {
    // The tables of copies that ran at once break each other up.
    const std::string apart = why_ranks_were_apart(inspection);
    judge.settle(LogVerdict::kCouldNotTest, why_incomplete(inspection) + (apart.empty() ? "" : "; " + apart));
  }
  if (!inspection.unread.empty()) judge.settle(LogVerdict::kCouldNotTest, inspection.unread);
  judge.weigh_collapse(thresholds);
  for (const FigureTest& test : thresholds) judge.apply(test);
  if (inspection.verdict == LogVerdict::kPassed) inspection.reason = why_passed(inspection);
}

}  // namespace muster
