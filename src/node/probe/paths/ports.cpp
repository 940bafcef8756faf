#include <fmt/core.h>

#include "base/process.h"
#include "node/probe/benchmarks.h"

namespace muster::probe {

void run_ports() {
  // It asks every port of the subnet in turn.
  constexpr std::chrono::minutes kPatience{4};
  if (!find_program("ibqueryerrors")) throw Failure(Cause::kSetup, "ibqueryerrors is not installed");
  // A site's thresholds would hide a count until it has passed them.
  const auto ended = run_process({.words = {"ibqueryerrors", "--threshold-file", "/dev/null"}}, kPatience);
  // It exits 1 when it has found errors, and also when it could not ask.
  if (!contains(ended.output, "## Summary:") || contains(ended.output, "## Summary: 0 nodes"))
    throw Failure(Cause::kSetup, fmt::format("ibqueryerrors {}: {}", ended.status.describe(),
                                             trim(ended.errors).substr(0, 200)));
  for (const std::string_view line : split(ended.output, '\n')) {
    if (!trim(line).empty()) print_line("# muster ports " + one_line(line));
  }
}

}  // namespace muster::probe
