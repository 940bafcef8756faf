#pragma once

#include "run/plan/group_review.h"

namespace muster {

/// What runs once the user's own groups have: a retry of each that was bad, small groups to compare with, the
/// diagnosis of whatever stands out, and what is left of a group without its faulty parts.
class FollowUp {
 public:
  /// Refers to `workflow`, which must outlive it.
  FollowUp(const WorkflowSpec& workflow, const Cluster& cluster);

  /// Both are as a Planner's.
  std::vector<Trial> next_round(const Evidence& evidence) const;
  Conclusion conclude(const Evidence& evidence) const;

 private:
  const WorkflowSpec& workflow_;
  std::map<size_t, diagnosis::Subject> subjects_;
};

/// False for a group that so many retries have not settled. It is left in doubt.
bool may_retry(const GroupRecord& group);

}  // namespace muster
