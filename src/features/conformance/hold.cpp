#include "features/conformance/hold.h"

#include <algorithm>

namespace muster::conformance {

Time end_of_hold(Time submitted, Duration hold, bool refused, Time limit) {
  const Time end = submitted + hold;
  return refused ? end : std::max(end, std::min<Time>(limit, submitted + kRefusalPatience));
}

std::string hold_each(const Timing& pace, Recorder& recorder, const std::function<std::string(int)>& hold) {
  std::string first;
  for (int number = 1; number <= pace.submissions; ++number) {
    std::string seen = hold(number);
    if (!recorder.record().findings.empty()) return seen;
    if (number == 1) first = std::move(seen);
  }
  return first;
}

}  // namespace muster::conformance
