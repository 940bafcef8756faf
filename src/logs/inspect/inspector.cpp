#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "logs/inspect/inspection.h"
#include "logs/inspect/unread_lines.h"
#include "logs/inspect/verdict.h"
#include "logs/lines/line_splitter.h"
#include "logs/nccl/benchmark_reader.h"
#include "logs/nccl/json.h"
#include "logs/node/dcgm_reader.h"
#include "logs/node/host_reader.h"
#include "logs/tools/tool_readers.h"
#include "logs/training/training_reader.h"

namespace muster {
namespace {

SharedLogProfile if_it_has(const SharedLogProfile& profile, LogEvent event) {
  return profile && profile->has(event) ? profile : nullptr;
}

std::string why_unrecognised(std::string_view start) {
  if (trim(start).empty()) return "it is empty";
  for (const std::string_view magic : {"PK\x03\x04", "\x28\xB5\x2F\xFD", "\3757zXZ", "BZh"}) {
    if (start.starts_with(magic))
      return "it is compressed, and not by gzip; unpack it first, as in `xzcat FILE | muster inspect -`";
  }
  return "it is no log that muster knows. muster reads nccl-tests, `dcgmi diag`, nvidia-smi, nvbandwidth, "
         "perftest, ibstat, mlxlink, kernel logs, and Megatron, NeMo, torchtitan and Hugging Face Trainer "
         "logs; --log-profile describes another training log";
}

}  // namespace

class Inspector::Readers {
 public:
  Readers(std::string source, InspectOptions options)
      : options_(std::move(options)),
        benchmark_(log_, {.probe_records = true,
                          .profile = options_.profile,
                          .on_run = [this](NcclRun&& run) { list(std::move(run)); }}),
        training_(log_, if_it_has(options_.profile, LogEvent::kTrainingStep)) {
    inspection_.source = std::move(source);
    for (const auto& [format, make] : {std::pair(LogFormat::kNvbandwidth, &make_nvbandwidth_reader),
                                       {LogFormat::kPerftest, &make_perftest_reader}})
      tests_.emplace_back(format, make(log_));
    for (const auto& [format, make] : {std::pair(LogFormat::kNvlink, &make_nvlink_reader),
                                       {LogFormat::kTopo, &make_topo_reader},
                                       {LogFormat::kIbstat, &make_ibstat_reader},
                                       {LogFormat::kMlxlink, &make_mlxlink_reader}})
      listings_.emplace_back(format, make(node_log_));
  }

  void feed(std::string_view chunk) {
    constexpr size_t kStartBytes = 4096;
    start_ += chunk.substr(0, kStartBytes - start_.size());
    lines_.feed(chunk);
  }

  Inspection finish() {
    lines_.flush();
    conclude();
    if (inspection_.formats.empty()) {
      const std::string cause = options_.profile
                                    ? fmt::format("no line fits the profile {}", options_.profile->name)
                                    : why_unrecognised(start_);
      throw InvalidInput("{}: {}", inspection_.source, cause);
    }
    if (lines_.overlong_lines() > 0)
      inspection_.warnings.push_back("read only the first 16 MiB of " +
                                     count_of(lines_.overlong_lines(), "line"));
    if (unlisted_)
      inspection_.warnings.emplace_back("all of the log was judged, but it holds too much to list");
    judge_inspection(inspection_, options_.thresholds);
    return std::move(inspection_);
  }

  void read(Line& line) {
    line.nccl_info = log_.read_nccl_info(line);
    const bool in_benchmark = benchmark_.read(line);
    const size_t steps = training_.steps_read();
    training_.read(line);
    const auto reads = [&](const auto& tool) { return tool.second->read(line); };
    const bool in_test = in_benchmark || host_.read(line) || dcgm_.read(line);
    if ((in_test && !line.nccl_info) || training_.steps_read() > steps) ends_in_crash_ = false;
    if (in_test || kernel_.read(line) || smi_.read(line) || std::ranges::any_of(listings_, reads))
      return unread_.note(line, true);
    const JobLog::Other other = log_.read_other(line);
    ends_in_crash_ |= other == JobLog::Other::kEndsJob;
    unread_.note(line, std::ranges::any_of(tests_, reads) || other != JobLog::Other::kUnknown);
  }

 private:
  void list(NcclRun&& run) {
    inspection_.bandwidth_collapses |= run.collapses() && !options_.accept_collapse;
    const size_t room = Inspection::kMaxListedRows - listed_rows_;
    unlisted_ |= run.rows.size() >= room || inspection_.runs.size() == Inspection::kMaxListed;
    if (room == 0 || inspection_.runs.size() == Inspection::kMaxListed) return;
    run.rows.resize(std::min(run.rows.size(), room));
    listed_rows_ += run.rows.size();
    inspection_.runs.push_back(std::move(run));
  }

  void list(GpuSnapshot&& snapshot) {
    listed_gpus_ += std::max<size_t>(snapshot.gpus.size(), 1);
    unlisted_ |= listed_gpus_ > Inspection::kMaxListed;
    if (listed_gpus_ <= Inspection::kMaxListed) inspection_.snapshots.push_back(std::move(snapshot));
  }

  // What a job script prints of the node beside its test may be partial, and is judged only for faults.
  void add(LogFormat format, Observation part, bool may_be_partial = false) {
    if (!part.started) return;
    Observation& all = inspection_.observation;
    const bool first = inspection_.formats.empty();
    inspection_.formats.push_back(format);
    if (first) {
      all = std::move(part);
      return;
    }
    if (!may_be_partial) all.complete &= part.complete;
    if (all.data_check != DataCheck::kFailed && part.data_check != DataCheck::kUnchecked)
      all.data_check = part.data_check;
    all.figures.insert(all.figures.end(), part.figures.begin(), part.figures.end());
    if (part.ranks > 0) std::tie(all.ranks, all.hosts) = std::pair(part.ranks, part.hosts);
    if (part.training) all.training = std::move(part.training);
    all.facts.merge(part.facts);
  }

  void conclude() {
    // First, as it may hand over a JSON report of nccl-tests.
    Observation dcgm = dcgm_.conclude();
    add(LogFormat::kHostCheck, host_.conclude());
    if (!inspection_.formats.empty()) list(GpuSnapshot(host_.snapshot()));
    add(LogFormat::kNcclTests, benchmark_.conclude());
    Observation training = training_.conclude();
    if (training.training)
      training.complete &= training.training->finished && training.training->exit_error.empty();
    add(LogFormat::kTraining, std::move(training));
    if (dcgm.started) inspection_.dcgm = dcgm_.counts();
    add(LogFormat::kDcgm, std::move(dcgm));
    for (const auto& [format, reader] : tests_) add(format, reader->conclude());

    const bool has_test = !inspection_.formats.empty();
    // A crash says more than a clean look at the node that was printed before it.
    if (Observation crash; !has_test) {
      log_.report(crash, false);
      add(LogFormat::kJob, {.started = !crash.complaints.empty() || !crash.transports.empty()});
    } else if (ends_in_crash_ && inspection_.observation.complete) {
      add(LogFormat::kJob, {.started = true});
    }
    add(LogFormat::kNvidiaSmi, smi_.conclude(), true);
    for (const auto& [format, reader] : listings_) add(format, reader->conclude(), true);
    inspection_.unread = unread_.objection(has_test || smi_.has_report());
    Observation kernel = kernel_.conclude();
    inspection_.kernel_events = kernel_.events();
    if (inspection_.formats.empty() || !kernel_.events().empty()) add(LogFormat::kKernel, std::move(kernel));

    Observation& all = inspection_.observation;
    log_.report(all, has_test && all.complete);
    std::vector<Complaint> of_node = node_log_.complaints().sorted();
    for (Complaint& complaint : of_node) complaint.fatal &= complaint.own_fault || !has_test;
    const auto faults_end = std::ranges::find_if_not(of_node, &Complaint::own_fault);
    all.complaints.insert(all.complaints.begin(), of_node.begin(), faults_end);
    all.complaints.insert(all.complaints.end(), faults_end, of_node.end());
  }

  InspectOptions options_;
  Inspection inspection_;
  std::string start_;
  size_t listed_rows_ = 0;
  size_t listed_gpus_ = 0;
  bool unlisted_ = false;
  /// After the last test's last line, so it is that of whatever the job went on to.
  bool ends_in_crash_ = false;

  JobLog log_;
  /// Apart, so that an nvidia-smi which did not run takes nothing from a test that did.
  JobLog node_log_;
  BenchmarkReader benchmark_;
  TrainingReader training_;
  HostReader host_{log_};
  DcgmReader dcgm_{log_, [this](const JsonCollector::Object& object) {
                     if (auto run = read_nccl_json(object)) benchmark_.add_run(std::move(*run));
                     for (const auto& [format, reader] : tests_) reader->read_object(object);
                   }};
  KernelReader kernel_{node_log_};
  SmiReader smi_{node_log_, [this](GpuSnapshot&& snapshot) { list(std::move(snapshot)); }};
  using Tools = std::vector<std::pair<LogFormat, std::unique_ptr<FormatReader>>>;
  Tools tests_;
  Tools listings_;
  UnreadLines unread_;
  LineSplitter lines_{[this](Line& line) { read(line); }};
};

Inspector::Inspector(std::string source, InspectOptions options)
    : readers_(std::make_unique<Readers>(std::move(source), std::move(options))) {}
Inspector::~Inspector() = default;
void Inspector::feed(std::string_view chunk) { readers_->feed(chunk); }
void Inspector::read(Line line) { readers_->read(line); }
Inspection Inspector::finish() { return readers_->finish(); }

}  // namespace muster
