#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "logs/inspect/inspection.h"
#include "logs/inspect/verdict.h"
#include "logs/lines/line_splitter.h"
#include "logs/nccl/benchmark_reader.h"
#include "logs/nccl/json.h"
#include "logs/node/dcgm_reader.h"
#include "logs/node/host_reader.h"
#include "logs/training/training_reader.h"

namespace muster {
namespace {

SharedLogProfile if_it_has(const SharedLogProfile& profile, LogEvent event) {
  return profile && profile->has(event) ? profile : nullptr;
}

std::string why_unrecognised(std::string_view start) {
  if (trim(start).empty()) return "it is empty";
  for (const std::string_view magic : {"\x1F\x8B", "PK\x03\x04", "\x28\xB5\x2F\xFD", "\3757zXZ", "BZh"}) {
    if (start.starts_with(magic))
      return "it is compressed; unpack it first, as in `zcat FILE | muster inspect -`";
  }
  return "it is no log that muster knows. muster reads nccl-tests, `dcgmi diag -j`, `nvidia-smi -q`, `-q -x` "
         "and "
         "`--query-gpu` with its header, kernel logs, and Megatron, NeMo and torchtitan logs; --log-profile "
         "describes another training log";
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

 private:
  void read(Line& line) {
    line.nccl_info = log_.read_nccl_info(line);
    const bool in_benchmark = benchmark_.read(line);
    const size_t steps = training_.steps_read();
    training_.read(line);
    const bool in_test = in_benchmark || host_.read(line) || dcgm_.read(line);
    if ((in_test && !line.nccl_info) || training_.steps_read() > steps) ends_in_crash_ = false;
    if (in_test || kernel_.read(line) || smi_.read(line)) return;
    ends_in_crash_ |= log_.read_other(line);
  }

  void list(NcclRun&& run) {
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
  void add(LogFormat format, Observation part) {
    if (!part.started) return;
    Observation& all = inspection_.observation;
    const bool first = inspection_.formats.empty();
    inspection_.formats.push_back(format);
    if (first) {
      all = std::move(part);
      return;
    }
    if (format != LogFormat::kNvidiaSmi) all.complete &= part.complete;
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

    const bool has_test = !inspection_.formats.empty();
    // A crash says more than a clean look at the node that was printed before it.
    if (Observation crash; !has_test) {
      log_.report(crash, false);
      add(LogFormat::kJob, {.started = !crash.complaints.empty() || !crash.transports.empty()});
    } else if (ends_in_crash_ && inspection_.observation.complete) {
      add(LogFormat::kJob, {.started = true});
    }
    add(LogFormat::kNvidiaSmi, smi_.conclude());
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
                   }};
  KernelReader kernel_{node_log_};
  SmiReader smi_{node_log_, [this](GpuSnapshot&& snapshot) { list(std::move(snapshot)); }};
  LineSplitter lines_{[this](Line& line) { read(line); }};
};

Inspector::Inspector(std::string source, InspectOptions options)
    : readers_(std::make_unique<Readers>(std::move(source), std::move(options))) {}
Inspector::~Inspector() = default;
void Inspector::feed(std::string_view chunk) { readers_->feed(chunk); }
Inspection Inspector::finish() { return readers_->finish(); }

Inspection inspect_file(const std::string& path, const InspectOptions& options) {
  const Fd file = open_input(path);
  Inspector inspector(input_name(path), options);
  constexpr size_t kLongestMark = 4;
  std::string bytes;
  bool streaming = false;
  for (errno = 0; read_some(file.get(), bytes); errno = 0) {
    // UTF-8 is read as it comes, so that a log of any size takes little memory.
    streaming = streaming || (bytes.size() >= kLongestMark && !is_wide_text(bytes));
    if (!streaming) continue;
    inspector.feed(bytes);
    bytes.clear();
  }
  if (errno != 0) throw InvalidInput("cannot read {}: {}", input_name(path), std::strerror(errno));
  inspector.feed(decode_text(std::move(bytes)));
  return inspector.finish();
}

}  // namespace muster
