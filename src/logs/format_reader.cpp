#include "logs/nccl/benchmark_reader.h"
#include "logs/node/dcgm_reader.h"
#include "logs/node/host_reader.h"
#include "logs/training/training_reader.h"

namespace muster {
namespace {

class PlainReader : public FormatReader {
 public:
  using FormatReader::FormatReader;
  bool read(const Line& /*line*/) override { return false; }
  Observation conclude() override { return {.started = log().has_output(), .complete = true}; }
};

}  // namespace

std::unique_ptr<FormatReader> make_format_reader(OutputFormat format, JobLog& log,
                                                 std::shared_ptr<const LogProfile> profile) {
  switch (format) {
    case OutputFormat::kNcclTests:
      return std::make_unique<BenchmarkReader>(log, BenchmarkReader::Options{.profile = std::move(profile)});
    case OutputFormat::kProbe:
      return std::make_unique<BenchmarkReader>(log, BenchmarkReader::Options{.probe_records = true});
    case OutputFormat::kTraining:
      return std::make_unique<TrainingReader>(log, std::move(profile));
    case OutputFormat::kDcgm:
      return std::make_unique<DcgmReader>(log);
    case OutputFormat::kHost:
      return std::make_unique<HostReader>(log);
    case OutputFormat::kNone:
      break;
  }
  return std::make_unique<PlainReader>(log);
}

}  // namespace muster
