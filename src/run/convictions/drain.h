#pragma once

#include <vector>

#include "clients/slurm/nodes.h"
#include "run/convictions/drain_reason.h"
#include "run/history/standing.h"

namespace muster {

struct DrainPlan {
  std::vector<NodeAction> actions;
  /// Each convicted node that is left as it is, and why.
  Strings warnings;
};

/// `known` are the state folder's convictions, after `run`. Resumes the nodes that muster drained and whose
/// convictions have ended. Drains those that `run` convicts, the most urgent first, until muster's drains,
/// earlier ones included, come to `percent` of Slurm's nodes. A node that someone else took out of service is
/// never touched, and a run that was cut short, or reached no real node, changes nothing.
DrainPlan plan_drains(const Run& run, const Verdict& verdict, const history::Convictions& known,
                      const slurm::NodeTable& table, double percent);

/// Does so, and notes in the run's status what was done and what could not be. Never throws.
void drain_and_resume(Run& run, const history::Convictions& known, const slurm::Client& client,
                      double percent);

/// The charges in the reasons of the nodes that muster has drained, each with its run where that is named.
history::Convictions drained_in(const slurm::NodeTable& table);
/// Whether that charge has ended, by what `known` says.
bool has_ended(const Conviction& charge, const history::Convictions& known);
/// Throws CouldNotTest.
void resume_nodes(const slurm::Client& client, const Strings& nodes);

/// Whether this machine is set up to ask a slurmctld.
bool has_slurm();

}  // namespace muster
