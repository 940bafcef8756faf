// Every checked pod gets a copy of the program. These take the place of the libraries' own factories, so that
// the linker leaves out all other planners and readers.

#include "logs/nccl/benchmark_reader.h"
#include "run/plan/preflight/preflight_planner.h"

namespace muster {

std::unique_ptr<Planner> make_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  return make_preflight_planner(workflow, cluster);
}

// NOLINTBEGIN(performance-unnecessary-value-param): the signature is the library's.
std::unique_ptr<FormatReader> make_format_reader(OutputFormat /*format*/, JobLog& log,
                                                 std::shared_ptr<const LogProfile> /*profile*/) {
  return std::make_unique<BenchmarkReader>(log, BenchmarkReader::Options{.probe_records = true});
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace muster
