#pragma once

#include "run/plan/cables/cable_review.h"

namespace muster::cables {

/// What the cables mean for the collectives that follow, and for the verdict.
struct CableVerdict {
  /// It proves no node.
  Conclusion conclusion;
  /// The tree's switches whose uplinks hold a faulty cable.
  std::set<std::string> faulty_uplinks;
  /// Every link between switches has carried a flow that filled it.
  bool filled_uplinks = false;
};

/// `job` stands for what no job showed, so that a retest knows the run's workload. It may be empty.
CableVerdict judge_cables(const CableReview& review, const std::string& job);

}  // namespace muster::cables
