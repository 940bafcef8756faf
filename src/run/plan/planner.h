#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/cluster/cluster.h"
#include "run/plan/job.h"
#include "run/plan/preflight/checks.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// All that a planner may know of what has happened.
struct Evidence {
  /// The workflow's jobs, in the order in which they were planned.
  std::span<const Job> jobs;
  /// Nodes that can run nothing more.
  const std::set<std::string>& lost_nodes;
};

/// Decides what a workflow runs and what that shows. A planner is pure: the same evidence gives the same
/// answer, with no clock, no I/O and no memory of earlier calls.
class Planner {
 public:
  virtual ~Planner() = default;

  /// The next round, whose groups share no node and hold no lost one. Empty when the workflow is done.
  /// Every job in `evidence` has a result. Where rounds overlap, each group starts when
  /// its own nodes come to it.
  virtual std::vector<Trial> next_round(const Evidence& evidence) const = 0;

  /// Lists the nodes that are proven, and says why each of the others is not. It is also asked about a run
  /// that was cut short, whose last jobs have no result. Lost nodes are left as untested: see losses.h.
  virtual Conclusion conclude(const Evidence& evidence) const = 0;

  /// The next round, or the conclusion if there is none. A planner may weigh the evidence once for both.
  virtual std::variant<std::vector<Trial>, Conclusion> advance(const Evidence& evidence) const {
    std::vector<Trial> trials = next_round(evidence);
    if (trials.empty()) return conclude(evidence);
    return trials;
  }

  /// Whether the way that `job` ended makes it pointless to start those that still wait for its nodes.
  virtual bool calls_off_followers(const Job& /*job*/) const { return false; }

  /// Whether a round in which every job passes fixes the next one, so that a preview can show them all.
  virtual bool foreseeable() const { return true; }

  /// Whether a job that takes far longer than its peers did is ended as hung, before its own timeout.
  virtual bool times_out_by_peers() const { return false; }
};

/// How a workflow's planner differs from the usual, as far as that is needed without the planner itself.
struct PlanTraits {
  /// It gives several rounds in a row, with one `iteration`.
  bool overlaps_rounds = false;
  /// A node whose agent is lost has failed. Not so where the agents are a job's own pods, which are deleted
  /// and preempted for reasons of their own.
  bool blames_lost_nodes = true;
  /// It names each node that it has not proven, so a run that ended early may still have passed.
  bool may_pass_unfinished = false;
};
inline PlanTraits traits_of(const WorkflowSpec& workflow) {
  if (!is_preflight(workflow)) return {};
  return {.overlaps_rounds = true, .blames_lost_nodes = false, .may_pass_unfinished = true};
}

/// The planner refers to both arguments, which must outlive it.
std::unique_ptr<Planner> make_planner(const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster
