#pragma once

#include <map>

#include "run/plan/job.h"

namespace muster {

/// How long each cohort's jobs take, so that a hung one need not hold a round up until its own timeout.
class Pace {
 public:
  /// Only jobs whose workload succeeded count.
  void note(const Job& job);
  /// Duration::max() while too few have been noted.
  Duration allowance(const Trial& trial) const;

 private:
  struct Seen {
    int jobs = 0;
    Duration longest{};
    size_t largest = 1;
  };

  /// Brief jobs apart from the others.
  std::map<std::pair<size_t, bool>, Seen> cohorts_;
};

}  // namespace muster
