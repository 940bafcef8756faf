#pragma once

#include "plan/planner.h"

namespace muster {

/// Cuts each domain into consecutive groups of one size and runs them `repeat_count` times. Nodes left over
/// run in a further round, filled up with nodes that have already run, so that one threshold fits all groups.
class ScalePlanner final : public Planner {
 public:
  explicit ScalePlanner(const WorkflowSpec& workflow) : workflow_(workflow) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override;
  Conclusion conclude(const Evidence& evidence) const override;

 private:
  std::vector<Trial> remaining_trials(const Evidence& evidence, int iteration) const;

  const WorkflowSpec& workflow_;
};

/// The size of a domain's groups, given how many of its nodes can run. 0 if the workload needs more.
size_t group_size(const WorkflowSpec& workflow, const Cohort& cohort, size_t available);
/// Once only `left` of the domain's nodes remain. One whose partners are lost gets 0, since it would pass
/// with a broken network.
size_t group_size_among(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                        size_t left);

}  // namespace muster
