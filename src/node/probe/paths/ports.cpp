#include <fmt/core.h>

#include "base/forwarding.h"
#include "base/process.h"
#include "node/probe/benchmarks.h"

namespace muster::probe {
namespace {

/// The tools ask every port or switch of the subnet in turn.
constexpr std::chrono::minutes kPatience{4};

}  // namespace

void run_ports() {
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

void run_routes() {
  if (!find_program("dump_fts")) throw Failure(Cause::kSetup, "dump_fts is not installed");
  // Without -n it would look up each destination's name.
  const auto ended = run_process({.words = {"dump_fts", "-n"}}, kPatience);
  const ForwardingTables tables = read_forwarding_tables(ended.output);
  if (tables.empty())
    throw Failure(Cause::kSetup,
                  fmt::format("dump_fts {}: {}", ended.status.describe(), trim(ended.errors).substr(0, 200)));
  for (const std::string& line : condense_tables(tables)) print_line("# muster routes " + line);
}

}  // namespace muster::probe
