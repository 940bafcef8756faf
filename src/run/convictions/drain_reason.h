#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/plan/retest/conviction.h"

namespace muster {

/// What Slurm holds of a node's convictions:
/// "muster: communication/gpu-all-reduce: Slow (run 20260102-030405); muster retest n7".
/// Each charge names the run in whose state folder its test is kept.
struct DrainReason {
  /// With no `test`. Those that release cb78513 wrote have no `run` either.
  std::vector<Conviction> charges;
  /// That release ended a reason with the last run that had changed it.
  std::string last_run;
};

/// Nothing for a reason that is someone else's, or that someone has added to.
std::optional<DrainReason> parse_drain_reason(const std::string& node, std::string_view text);
/// It must have a charge.
std::string format_drain_reason(const DrainReason& reason);

}  // namespace muster
