#pragma once

#include <string>
#include <vector>

#include "clients/kube/kind.h"
#include "model/cluster/cluster.h"
#include "node/agent/rules.h"
#include "run/engine/backend.h"

namespace muster::kubernetes {

/// On every object of a run. Its value is the uid of the run's resource.
inline constexpr const char* kRunLabel = "muster.dev/run";

/// Where one run's objects go, and what they may be.
struct RunScope {
  std::string ns = "default";
  /// The run's Certification or WorkloadRun, as read from the server. Null in a preview.
  Doc owner;
  /// The value of kRunLabel.
  std::string id = "preview";
  /// What the names of its objects start with.
  std::string prefix;
  /// What its pods tolerate, such as the taints that its target selects.
  std::vector<Taint> taints;

  /// Has muster-probe in its PATH. Without one, only `exec` and single-node `torch` can run.
  std::string probe_image;
  /// The admin allows privileged pods in this namespace.
  bool privileged = false;
  /// The namespace enforces the restricted Pod Security Standard.
  bool restricted = false;
  /// It enforces the baseline one.
  bool baseline = false;
  /// The cluster has NVIDIA's DRA driver.
  bool compute_domains = true;
  /// The API version of Kueue's Workloads. Empty if the cluster has none.
  std::string kueue_version;
  /// Kueue takes even the Jobs that name no queue, as with a LocalQueue named default.
  bool queued_unasked = false;
  /// The address of this machine at which pods reach it.
  std::string agent_host;
  Duration agent_timeout = kAgentTimeout;

  kube::Selection selection() const { return {ns, std::string(kRunLabel) + "=" + id}; }
  /// The name of the run's object for `purpose`, with room for a pod's index.
  std::string name_for(const std::string& purpose) const;
  /// The batch Job of one attempt at a job.
  std::string name_for(const std::string& job, int attempt) const;
  /// An object with its name and the run's labels.
  Doc new_object(const kube::Kind& kind, const std::string& name) const;
};

/// The site of a Certification or WorkloadRun, as far as the resource itself tells.
RunScope site_of(const Doc& resource);

}  // namespace muster::kubernetes
