#pragma once

#include <functional>
#include <memory>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/log_reader.h"
#include "backends/kubernetes/ranking.h"
#include "backends/kubernetes/run_scope.h"
#include "backends/kubernetes/write_queue.h"
#include "clients/kube/informer.h"

namespace muster::kubernetes {

/// What a run's pod sets share. The threads of its later members use the earlier ones.
struct RunContext {
  /// Refers to `nodes`. Throws CouldNotTest.
  RunContext(const kube::Client& client, RunScope run_site, kube::Informer& nodes)
      : site(std::move(run_site)),
        watch(client, site, nodes, wakeups),
        logs(client, site.ns, wakeups),
        writes(client, wakeups) {}

  /// A copy for writes, which may outlast the engine and its cohorts. For the run's own thread.
  const Cohort& keep(const Cohort& cohort) { return cohorts.try_emplace(&cohort, cohort).first->second; }

  RunScope site;
  std::map<const Cohort*, Cohort> cohorts;
  Wakeups wakeups;
  PodWatch watch;
  LogReader logs;
  /// The kinds and names of Blueprint::shared that exist.
  std::set<std::string> shared;
  std::mutex shared_mutex;
  WriteQueue writes;
};

/// One Indexed Job from its creation to its removal: it pins each pod to its node, and tells the pods of each
/// other. Each step is safe to repeat, so another process can take over at any point. It never blocks.
class PodSet {
 public:
  /// Refers to `context`. `draw` is called on another thread, when its turn has come.
  PodSet(RunContext& context, std::string name, Strings nodes, std::function<Blueprint()> draw);

  const std::string& name() const { return name_; }
  const Strings& nodes() const { return nodes_; }

  /// Looks afresh, and does what is due. The rest answer from that look.
  void advance();
  /// Never kTroubled: a trouble is a block until it has lasted too long.
  PodStatus standing(size_t index) const;
  /// Null until it has been seen.
  const PodState* pod(size_t index) const;
  /// The server has its Job.
  bool exists() const { return seen_.exists; }
  /// Kueue has taken its pods away, so the job is worth another attempt.
  bool is_evicted() const { return seen_.evicted; }
  /// Programs name their host, and the evidence must be about nodes.
  std::string with_node_names(std::string_view lines) const;
  /// What `halt` noted, in whichever process.
  const std::string& noted_end() const { return seen_.end; }

  /// Ends the pods that still run. The Job stays, with `end` noted on it, so that it is not started again.
  void halt(const std::string& end);
  /// Deletes everything. If nothing has been created yet, nothing will be.
  void remove();
  /// After `halt` or `remove`: none of its processes is left.
  bool is_quiet() const;
  bool is_removed() const { return aim_ == Aim::kGone; }

 private:
  enum class Aim { kNew, kRun, kHalt, kRemove, kGone };
  /// What the creating write leaves for the later steps.
  struct Leftovers {
    bool tells_peers = false;
    Labels pinned_labels;
    bool under_kueue = false;
    bool split = false;
  };

  void create();
  void pin();
  /// Null, with `misplaced_` set, if Kueue has put it where none of the group's nodes is free.
  Doc pin_under_kueue(const PodState& pod);
  void tell_peers();
  void tear_down();
  void delete_pod(const PodState& pod, bool by_force);
  void patch_pod(const PodState& pod, Doc patch, kube::Patch type);
  PodStatus standing_without_pod() const;

  RunContext& context_;
  std::string name_;
  Strings nodes_;
  std::function<Blueprint()> draw_;
  std::shared_ptr<Leftovers> leftovers_ = std::make_shared<Leftovers>();
  /// Of the writes that bring it up, and of those that take it down.
  std::shared_ptr<WriteTally> rising_;
  std::shared_ptr<WriteTally> falling_;
  WriteTally::State rise_;
  /// Its pods are by rank.
  JobSighting seen_;
  Ranking ranking_;
  std::string misplaced_;
  Aim aim_ = Aim::kNew;
  Time began_ = current_time();
  bool created_ = false;
  bool peers_told_ = false;
  std::string end_to_note_;
  bool removal_sent_ = false;
  std::set<size_t> pinned_;
  /// By index, whether by force.
  std::map<size_t, bool> deleted_;
};

/// Deletes a run's batch Jobs and pods, and its ComputeDomains once those are gone. Pods on nodes that are
/// not ready are deleted by force. Returns the nodes of the pods that the server still has, so call it until
/// there are none. Throws ApiError.
Strings clear_away(const kube::Client& client, const RunScope& site, const kube::Informer& nodes);

}  // namespace muster::kubernetes
