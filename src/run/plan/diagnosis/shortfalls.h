#pragma once

#include "model/findings/conclusion.h"
#include "run/plan/diagnosis/assessment.h"

namespace muster::diagnosis {

/// A run that was slower than it should be, whatever the cause.
struct Shortfall {
  ExpectedSpeed expected;
  /// Groups of its own shape show it. Otherwise only small groups do, and it may be the design.
  bool among_peers = false;
  /// Such as "busBandwidthGBps was 40.1, 88% slower than its peers' 340.2".
  std::string message;
};

/// By sample. Runs that are slow as often across any uplink are left out.
std::map<int, Shortfall> find_shortfalls(const Assessment& state);

/// What the sample would have measured with no fault.
ExpectedSpeed expected_of(const Assessment& state, int sample);

}  // namespace muster::diagnosis
