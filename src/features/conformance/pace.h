#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "base/units.h"
#include "features/conformance/record.h"

namespace muster::conformance {

/// How long a scheduler has to refuse a gang, however short the hold.
constexpr Duration kRefusalPatience = std::chrono::seconds(15);
constexpr Duration kCleanUpPatience = std::chrono::seconds(15);

/// The check's times. With these defaults and the clean-up it ends within 175 s.
struct Timing {
  /// From the start of the check to the end of the positive phase.
  Duration timeout = std::chrono::minutes(2);
  Duration window = std::chrono::seconds(30);
  /// How often the gang that cannot fit is submitted. Only the first is held for the whole window. The others
  /// give a race another chance, and show that the scheduler still worked when the window closed.
  int submissions = 2;

  /// How long the submission of that number, from 1, is held.
  Duration hold(int submission) const {
    return submission == 1 ? window : std::min<Duration>(window, std::chrono::seconds(2));
  }
  /// For all but the clean-up.
  Duration budget() const {
    return timeout + std::max(window, kRefusalPatience) + std::chrono::seconds(10) +
           std::max(0, submissions - 2) * kRefusalPatience;
  }
};

/// Says that the process was interrupted, or nothing if it was not.
std::string interruption();

/// Requests a stop when `limit` has passed, so that no call to a silent server outlasts it.
class TimeLimit {
 public:
  explicit TimeLimit(Duration limit) : TimeLimit(limit, false, {}) {}
  /// This one also gives way to `outer`, or if there is none to an interrupt.
  TimeLimit(Duration limit, std::stop_token outer) : TimeLimit(limit, true, std::move(outer)) {}

  std::stop_token token() const { return source_.get_token(); }
  /// Why it has stopped. Empty if it has not.
  std::string cause() const { return source_.stop_requested() ? cause_ : ""; }
  /// Throws CouldNotTest with that cause, if there is one.
  void check() const;

 private:
  TimeLimit(Duration limit, bool yields, std::stop_token outer);

  std::stop_source source_;
  /// Written once, before the stop is requested.
  std::string cause_;
  std::jthread thread_;
};

/// When to stop watching it. A scheduler that has not refused it is given longer, but not beyond `limit`.
Time end_of_hold(Time submitted, Duration hold, bool refused, Time limit = Time::max());

/// Calls `hold` for each submission, with its number from 1, until one has made a finding. Returns what that
/// one saw, or else what the first did.
std::string hold_each(const Timing& pace, Recorder& recorder, const std::function<std::string(int)>& hold);

}  // namespace muster::conformance
