#pragma once

#include "run/plan/planner.h"

namespace muster {

/// Whether the workflow checks the cluster as a whole, and runs nothing on its nodes.
bool is_check(const WorkflowSpec& workflow);

/// One job over the nodes of all cohorts. What the check says of itself is the conclusion.
class CheckPlanner final : public Planner {
 public:
  explicit CheckPlanner(const WorkflowSpec& workflow) : workflow_(workflow) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override;
  Conclusion conclude(const Evidence& evidence) const override;

 private:
  const WorkflowSpec& workflow_;
};

}  // namespace muster
