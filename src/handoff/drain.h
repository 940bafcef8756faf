#pragma once

#include <vector>

#include "engine/verdict.h"
#include "slurm/nodes.h"

namespace muster {

struct DrainPlan {
  std::vector<NodeAction> actions;
  /// Each convicted node that is left as it is, and why.
  Strings warnings;
};

/// Resumes the nodes that muster drained and `run` acquits. Drains those that it convicts, until muster's
/// drains, earlier ones included, come to `percent` of Slurm's nodes. A node that someone else took out of
/// service is never touched, and a run that was cut short changes nothing.
DrainPlan plan_drains(const Run& run, const Verdict& verdict, const slurm::NodeTable& table, double percent);

/// Does so, and notes in the run's status what was done and what could not be. Never throws.
void drain_and_resume(Run& run, const slurm::Client& client, double percent);

}  // namespace muster
