#pragma once

// The labels and annotations by which launchers tell a pod's place in its workload.

namespace muster {

inline constexpr const char* kJobNameLabel = "batch.kubernetes.io/job-name";
inline constexpr const char* kCompletionIndexKey = "batch.kubernetes.io/job-completion-index";

inline constexpr const char* kJobSetLabel = "jobset.sigs.k8s.io/jobset-name";
inline constexpr const char* kJobSetRoleLabel = "jobset.sigs.k8s.io/replicatedjob-name";
inline constexpr const char* kJobSetJobIndexLabel = "jobset.sigs.k8s.io/job-index";
inline constexpr const char* kJobSetIndexLabel = "jobset.sigs.k8s.io/job-global-index";
inline constexpr const char* kExclusiveAnnotation = "alpha.jobset.sigs.k8s.io/exclusive-topology";

inline constexpr const char* kKubeflowJobLabel = "training.kubeflow.org/job-name";
inline constexpr const char* kKubeflowRoleLabel = "training.kubeflow.org/job-role";
inline constexpr const char* kReplicaTypeLabel = "training.kubeflow.org/replica-type";
inline constexpr const char* kReplicaIndexLabel = "training.kubeflow.org/replica-index";

inline constexpr const char* kLwsNameLabel = "leaderworkerset.sigs.k8s.io/name";
inline constexpr const char* kLwsSizeAnnotation = "leaderworkerset.sigs.k8s.io/size";
inline constexpr const char* kLwsGroupLabel = "leaderworkerset.sigs.k8s.io/group-index";
inline constexpr const char* kLwsWorkerLabel = "leaderworkerset.sigs.k8s.io/worker-index";

inline constexpr const char* kGroveSetLabel = "app.kubernetes.io/part-of";
inline constexpr const char* kGroveSetReplicaLabel = "grove.io/podcliqueset-replica-index";
inline constexpr const char* kGroveGroupLabel = "grove.io/podcliquescalinggroup";
inline constexpr const char* kGroveGroupReplicaLabel = "grove.io/podcliquescalinggroup-replica-index";
inline constexpr const char* kGroveCliqueLabel = "grove.io/podclique";
inline constexpr const char* kGrovePodIndexLabel = "grove.io/podclique-pod-index";

}  // namespace muster
