#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/doc/doc.h"
#include "logs/log_profile.h"
#include "logs/nccl/run.h"
#include "logs/node/dcgm_report.h"
#include "logs/node/kernel_reader.h"

namespace muster {

/// From best to worst.
enum class LogVerdict { kPassed, kCouldNotTest, kFailed };
constexpr auto names_of(LogVerdict /*unused*/) {
  return std::to_array<std::string_view>({"passed", "could-not-test", "failed"});
}

/// kJob is a log with no results, in which a launcher or a library says why.
enum class LogFormat {
  kHostCheck,
  kNcclTests,
  kTraining,
  kDcgm,
  kNvidiaSmi,
  kKernel,
  kJob,
  kNvbandwidth,
  kPerftest,
  kNvlink,
  kTopo,
  kIbstat,
  kMlxlink
};
constexpr auto names_of(LogFormat /*unused*/) {
  return std::to_array<std::string_view>({"host-check", "nccl-tests", "training", "dcgm", "nvidia-smi",
                                          "kernel", "job", "nvbandwidth", "perftest", "nvlink-status",
                                          "topo-matrix", "ibstat", "mlxlink"});
}

struct FigureTest {
  std::string metric;
  /// For the report.
  std::string expression;
  std::function<bool(double)> holds;
};

struct InspectOptions {
  /// May be null.
  SharedLogProfile profile;
  std::vector<FigureTest> thresholds;
  /// For a caller that asks only how the job ended.
  bool accept_collapse = false;
};

/// What a saved log says, and the verdict on it.
struct Inspection {
  /// Past these, runs and snapshots are judged but not listed.
  static constexpr size_t kMaxListed = 20000;
  static constexpr size_t kMaxListedRows = 100000;

  std::string source;
  /// All that the log holds, the main one first. Never empty.
  std::vector<LogFormat> formats;
  LogVerdict verdict = LogVerdict::kPassed;
  std::string reason;
  Observation observation;
  Strings warnings;
  /// Why a part that was not understood rules out a pass, if one does.
  std::string unread;
  /// Of any sweep, listed or not, unless the caller accepts that.
  bool bandwidth_collapses = false;

  std::vector<NcclRun> runs;
  std::optional<DcgmCounts> dcgm;
  std::vector<GpuSnapshot> snapshots;
  std::vector<KernelEvent> kernel_events;
};

/// Recognises a log's formats from its content, and judges it, in one pass and bounded memory.
class Inspector {
 public:
  /// `source` is what messages call the log.
  Inspector(std::string source, InspectOptions options);
  ~Inspector();

  void feed(std::string_view chunk);
  /// In place of feed(), for a caller that has cut the log into lines.
  void read(Line line);
  /// Called once. Throws InvalidInput if nothing in the log is recognised.
  Inspection finish();

 private:
  class Readers;
  std::unique_ptr<Readers> readers_;
};

/// "-" is standard input. It may be gzipped. Throws InvalidInput.
Inspection inspect_file(const std::string& path, const InspectOptions& options);

Doc inspection_to_doc(const Inspection& inspection);
/// For a terminal: the log's own words have been through printable().
std::string inspection_to_text(const Inspection& inspection);

}  // namespace muster
