#include "measure/output_reader.h"

#include "measure/job_log.h"
#include "measure/line_reader.h"
#include "measure/nccl_table.h"
#include "measure/probe_records.h"

namespace muster {
namespace {

class PlainReader : public LineReader {
 public:
  void read(const Line& line) override {
    started_ = true;
    if (!log_.read_nccl_info(line)) log_.read_other(line);
  }

 private:
  Observation conclude() override {
    Observation observation{.started = started_, .complete = true};
    log_.report(observation, false);
    // The exit status alone decides.
    for (Complaint& complaint : observation.complaints) complaint.fatal = false;
    return observation;
  }

  JobLog log_;
  bool started_ = false;
};

class BenchmarkReader : public LineReader {
 public:
  explicit BenchmarkReader(bool is_probe) : is_probe_(is_probe) {}

  void read(const Line& line) override {
    const bool in_table = table_.read(line);
    if (log_.read_nccl_info(line)) return;
    if (is_probe_ && records_.read(line.text, log_.complaints())) return;
    // A failure is printed where the row stopped.
    if (!in_table || contains(line.text, ":")) log_.read_other(line);
  }

 private:
  Observation conclude() override {
    table_.finish();
    Observation observation = summary_.observation();
    records_.report(observation, log_.complaints());
    observation.started |= log_.benchmark_failed();
    log_.report(observation, observation.started);
    return observation;
  }

  bool is_probe_;
  JobLog log_;
  NcclSummary summary_;
  NcclTable table_{[this](NcclRun&& run) { summary_.add(run, log_.complaints()); }};
  ProbeRecords records_;
};

}  // namespace

std::unique_ptr<OutputReader> make_output_reader(OutputFormat format) {
  if (format == OutputFormat::kNone) return std::make_unique<PlainReader>();
  return std::make_unique<BenchmarkReader>(format == OutputFormat::kProbe);
}

}  // namespace muster
