#pragma once

#include <map>
#include <mutex>
#include <set>

#include "backends/kubernetes/pod_state.h"
#include "backends/kubernetes/run_scope.h"
#include "clients/kube/informer.h"
#include "clients/kube/mailbox.h"

namespace muster::kubernetes {

/// The names of the batch Jobs that something has happened to, on their way to the run's own thread.
using Wakeups = kube::Mailbox<std::string>;

/// On a batch Job whose pods muster is ending: how the job ended, for whichever process comes to judge it.
inline constexpr const char* kEndAnnotation = "muster.dev/end";

/// What has been seen of one batch Job, or of those of a split set, and its pods.
struct JobSighting {
  /// By name, whether it is suspended.
  std::map<std::string, bool> jobs;
  bool exists = false;
  bool split = false;
  bool deleted = false;
  bool suspended = false;
  /// Kueue had let it start, and has taken that back.
  bool evicted = false;
  /// What Kueue, or the scheduler of its PodGroup, has said against it.
  std::string objection;
  /// The value of kEndAnnotation.
  std::string end;
  /// Why its controller cannot create pods, and since when.
  std::string refusal;
  Time refused_since;
  /// By index, the first pod that was seen. A final standing never changes.
  std::map<size_t, PodState> pods;
};

/// Follows a run's batch Jobs, its pods, the warnings about them, and the nodes. For any thread.
class PodWatch {
 public:
  /// Returns once it knows what is there. Refers to `nodes` and `wakeups`. Throws CouldNotTest.
  PodWatch(const kube::Client& client, const RunScope& site, kube::Informer& nodes, Wakeups& wakeups);
  ~PodWatch();

  JobSighting sighting(const std::string& job) const;
  /// Those that exist, or have pods.
  Strings jobs() const;
  void forget(const std::string& job);
  /// For a Job that an earlier process saw: if it is not there, it has been deleted.
  void expect(const std::string& job);
  /// Why what it knows may be stale; empty while all is well.
  std::string failure() const;

  /// Null if it is gone.
  Doc node(const std::string& name) const { return nodes_.find({"", name}).value_or(Doc()); }
  /// As `fault_of_node` says now.
  std::string node_fault(const std::string& node) const;
  /// The nodes whose objects have changed since the last call.
  std::set<std::string> take_changed_nodes();

 private:
  void see_job(const Doc& job, bool gone);
  void see_pod(const Doc& pod, bool gone);
  void see_warning(const Doc& event);
  void see_workload(const Doc& workload, bool gone);
  void see_node(const Doc& node, bool gone);
  void note_lost_pods(const Doc& job);

  Wakeups& wakeups_;
  mutable std::mutex mutex_;
  std::map<std::string, JobSighting> sightings_;
  /// By batch Job, what Kueue says of it.
  std::map<std::string, std::string> queue_words_;
  bool queued_unasked_;
  /// The Ready conditions that are not true.
  std::map<std::string, Doc> unready_;
  std::set<std::string> changed_nodes_;

  kube::Informer& nodes_;
  int node_subscription_ = 0;
  kube::Informer jobs_;
  kube::Informer pods_;
  kube::Informer warnings_;
  kube::Informer workloads_;
};

/// Why a Node is down; empty if it is ready, or if its kubelet has said otherwise for less than a minute.
std::string fault_of_node(const Doc& node, Time now);

}  // namespace muster::kubernetes
