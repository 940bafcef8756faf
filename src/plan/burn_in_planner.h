#pragma once

#include "plan/planner.h"

namespace muster {

/// Loads every node for the workflow's duration, in segments, so that it can go on without the nodes that
/// fail and resume after a crash. Only segments that passed count. A group that fails with no node to blame
/// goes on as two halves.
class BurnInPlanner final : public Planner {
 public:
  static constexpr Duration kSegment = std::chrono::minutes(10);

  explicit BurnInPlanner(const WorkflowSpec& workflow) : workflow_(workflow) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override;
  Conclusion conclude(const Evidence& evidence) const override;

 private:
  std::vector<Trial> first_groups(const Evidence& evidence) const;
  Duration total() const { return *workflow_.duration * workflow_.repeat_count; }

  const WorkflowSpec& workflow_;
};

}  // namespace muster
