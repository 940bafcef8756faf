#pragma once

#include <string>
#include <vector>

#include "backends/kubernetes/run_scope.h"

// Turns launches into Kubernetes objects. Nothing here talks to a server.

namespace muster::kubernetes {

inline constexpr const char* kWorkloadContainer = "node";
inline constexpr const char* kStageContainer = "muster-stage";
inline constexpr const char* kSettleContainer = "muster-settle";
/// A Job has one template, so each of its pods waits behind this gate until it is given its own node.
inline constexpr const char* kPinGate = "muster.dev/pin";
/// On a pod, once all have addresses: all of them for the first pod, and the first one's for the others.
inline constexpr const char* kPeersAnnotation = "muster.dev/peers";
inline constexpr const char* kFirstPeerAnnotation = "muster.dev/first-peer";
inline constexpr const char* kNetworksAnnotation = "k8s.v1.cni.cncf.io/networks";

inline const kube::Kind kComputeDomains{"resource.nvidia.com/v1beta1", "ComputeDomain", "computedomains"};

/// An Indexed Job with one pod for each node of a group, and what it needs.
struct Blueprint {
  Doc job;
  /// The run owns these, and several jobs may use one.
  std::vector<Doc> shared;
  /// The Job owns these. Its pods stay gated until they exist.
  std::vector<Doc> attached;
  /// Null if there is none. It must outlast the pods, or their processes die of CUDA error 719.
  Doc compute_domain;
  /// The pods wait for kPeersAnnotation.
  bool tells_peers = false;
  /// Kueue admits the Job, and may choose its pods' nodes: see kueue.h.
  bool under_kueue = false;
  /// What each pod gets as it is pinned.
  Labels pinned_labels;

  /// All of them, in the order in which they are created.
  std::vector<Doc> objects() const;
};

/// For a torch, mpi or exec workload. Throws CouldNotTest if the site cannot have it.
Blueprint workload_blueprint(const RunScope& site, const Launch& launch, const std::string& secret);

/// For resident agents on `count` of a cohort's nodes, which connect to `address`. Throws CouldNotTest.
Blueprint agent_blueprint(const RunScope& site, const Cohort& cohort, const std::string& name, size_t count,
                          const std::string& address, const std::string& secret);

/// A cohort of the same nodes whose agents ask for no device, and so can run beside the pods of `cohort`.
Cohort counter_readers(const RunScope& site, const Cohort& cohort);

/// Warnings about a cohort's pods. Throws CouldNotTest if the site cannot have them.
Strings check_cohort(const RunScope& site, const Cohort& cohort);

}  // namespace muster::kubernetes
