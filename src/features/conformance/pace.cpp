#include "features/conformance/pace.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/poller.h"
#include "clients/kube/backoff.h"

namespace muster::conformance {

std::string interruption() {
  const int signal = interrupt_signal();
  return signal == 0 ? "" : fmt::format("the check was interrupted (SIG{})", sigabbrev_np(signal));
}

TimeLimit::TimeLimit(Duration limit, bool yields, std::stop_token outer)
    : thread_([this, limit, yields, outer = std::move(outer),
               began = current_time()](const std::stop_token& done) {
        do {
          if (current_time() - began >= limit)
            cause_ = fmt::format("its time of {} ran out", format_duration(limit));
          if (outer.stop_requested()) cause_ = "the check was stopped";
          if (yields && !outer.stop_possible() && interrupt_signal() != 0) cause_ = interruption();
        } while (cause_.empty() && kube::pause_for(Duration(50), done));
        source_.request_stop();
      }) {}

void TimeLimit::check() const {
  if (source_.stop_requested()) throw CouldNotTest(cause_);
}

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
