#pragma once

#include <bitset>
#include <string_view>

#include "base/units.h"

namespace muster {

/// The end of the warning about a file with a schedule.
inline constexpr std::string_view kScheduleIgnored =
    "schedule applies only to the operator on Kubernetes; this is a single run";

/// The times that a cron expression names, in UTC.
class Schedule {
 public:
  /// Five fields, or an alias such as @daily. Throws InvalidInput, also if the time never comes.
  explicit Schedule(std::string_view text);

  /// The first that is later than `time`.
  Time next_after(Time time) const;

 private:
  using Values = std::bitset<60>;

  bool has_day(std::chrono::sys_days day) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;
  /// As in cron: where both fields of days are restricted, either may match.
  bool either_day_ = false;
};

}  // namespace muster
