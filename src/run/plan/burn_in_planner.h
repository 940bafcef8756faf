#pragma once

#include "run/plan/follow_up.h"

namespace muster {

/// Loads every node for the workflow's duration, in segments, so that it can go on without the nodes that
/// fail and resume after a crash. Only segments that passed count. A bad one is retried, and a group that
/// keeps failing with no node to blame goes on as two halves. Then comes the follow-up.
class BurnInPlanner final : public Planner {
 public:
  static constexpr Duration kSegment = std::chrono::minutes(10);

  BurnInPlanner(const WorkflowSpec& workflow, const Cluster& cluster)
      : workflow_(workflow), follow_up_(workflow, cluster) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override;
  Conclusion conclude(const Evidence& evidence) const override { return follow_up_.conclude(evidence); }

 private:
  std::vector<Trial> first_groups(const Evidence& evidence) const;

  const WorkflowSpec& workflow_;
  FollowUp follow_up_;
};

/// How long a node runs next that has borne `load`. Zero or less once it has borne all.
Duration next_segment(const WorkflowSpec& workflow, Duration load);

}  // namespace muster
