#pragma once

#include "run/plan/follow_up.h"

namespace muster {

/// Cuts each domain into consecutive groups of one size and runs them `repeat_count` times. Nodes left over
/// run in a further round, filled up with nodes that have already run, so that one threshold fits all groups.
/// Then comes the follow-up.
class ScalePlanner final : public Planner {
 public:
  ScalePlanner(const WorkflowSpec& workflow, const Cluster& cluster)
      : workflow_(workflow), follow_up_(workflow, cluster) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override;
  Conclusion conclude(const Evidence& evidence) const override { return follow_up_.conclude(evidence); }

 private:
  std::vector<Trial> remaining_trials(const Evidence& evidence, int iteration) const;

  const WorkflowSpec& workflow_;
  FollowUp follow_up_;
};

/// Consecutive groups of `size`, which may be 0; those left over are in none. If there are too few for even
/// one, it is filled up from the end of `spare`.
std::vector<Strings> cut_into_groups(Strings waiting, const Strings& spare, size_t size);

/// The size of a domain's groups, given how many of its nodes can run. 0 if the workload needs more.
size_t group_size(const WorkflowSpec& workflow, const Cohort& cohort, size_t available);
/// Once only `left` of the domain's nodes remain. One whose partners are lost gets 0, since it would pass
/// with a broken network.
size_t group_size_among(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                        size_t left);

}  // namespace muster
