#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "run/plan/job.h"

namespace muster {

/// The last reading of each counter, by node, device and name.
class CounterReadings {
 public:
  /// Takes in what `muster-probe counters` printed on `nodes`, and returns what has gone up since they were
  /// last read. Nothing if no counter could be read both times.
  std::optional<std::vector<CounterChange>> update(const Strings& nodes, std::string_view output);

 private:
  using Values = std::map<std::pair<std::string, std::string>, int64_t>;
  std::map<std::string, Values> nodes_;
};

/// Whether the change proves its own device faulty. A link that went down does. Errors on a link do
/// not: they also show at its far end.
bool proves_fault(const CounterChange& change);
std::string describe_change(const CounterChange& change);

/// A line for each counter that moved during `jobs` and that does not on sound hardware.
Strings counter_warnings(std::span<const Job> jobs);

}  // namespace muster
