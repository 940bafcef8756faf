#pragma once

#include "backends/kubernetes/blockage.h"
#include "backends/kubernetes/pod_set.h"
#include "backends/kubernetes/session_thread.h"

namespace muster::kubernetes {

/// One agent's pod on each node of a cohort, and the probe's jobs that run through them. A job creates no
/// object. The agents leave with this process, so the next one makes a pool of its own. It never blocks.
class AgentPool {
 public:
  /// Refers to `context` and `cohort`. Throws CouldNotTest.
  AgentPool(RunContext& context, const Cohort& cohort);

  const std::string& name() const { return pods_->name(); }
  /// Whether `cohort` would get the very same pods.
  bool suits(const Cohort& cohort) const;
  bool shares_a_node_with(const Cohort& cohort) const;

  /// Kueue has taken agents away. Their jobs end as evicted, and later ones need another pool.
  bool is_evicted() const { return pods_->is_evicted(); }
  bool is_idle() const { return jobs_ == 0; }

  /// The job is blocked until its nodes' agents are there.
  void start(const Launch& launch);
  /// Does nothing for a job that is not here.
  void stop(const std::string& job);
  void advance(std::vector<Event>& events);

  /// Dismisses the agents. Their pods are left to remove.
  std::unique_ptr<PodSet> leave() &&;

 private:
  struct AgentSlot {
    /// Of its pod. Unset for a node that was down when the pool was made.
    std::optional<size_t> index;
    bool arrived = false;
    /// What the session said on losing the agent, and when.
    std::string loss;
    Time lost_at;
    /// Final once it is known whether the node is to blame.
    PodStatus fate;
  };
  struct Waiting {
    Launch launch;
    Blockage blockage;
    bool stopped = false;
  };

  PodStatus standing_of(const std::string& node) const;
  void settle_losses(std::vector<Event>& events);
  /// False while it has still to wait.
  bool try_to_start(Waiting& waiting, std::vector<Event>& events);
  /// The end of a job that some of `nodes` cannot run. Unset while all can, or may yet.
  std::optional<JobEnd> end_by_fates(const Strings& nodes) const;

  RunContext& context_;
  const Cohort& cohort_;
  std::map<std::string, AgentSlot> seats_;
  std::unique_ptr<SessionThread> session_;
  std::unique_ptr<PodSet> pods_;
  std::list<Waiting> waiting_;
  std::set<std::string> unsettled_;
  /// Those that lost an agent, until it is known why.
  std::vector<JobEnded> held_;
  Time next_look_;
  /// Those that have been started, and whose end has not been reported.
  size_t jobs_ = 0;
};

}  // namespace muster::kubernetes
