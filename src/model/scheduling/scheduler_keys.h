#pragma once

// The resources, labels and annotations that other schedulers read from workloads.

namespace muster::scheduling {

inline constexpr const char* kKaiGroupVersion = "scheduling.run.ai/v2alpha2";
inline constexpr const char* kKaiGroupAnnotation = "pod-group-name";
/// Without it, KAI moves a pod that has an owner to a group of its own making. It is known from 0.15 on.
inline constexpr const char* kKaiSkipGrouping = "kai.scheduler/skip-podgrouper";
inline constexpr const char* kKaiSubgroupLabel = "kai.scheduler/subgroup-name";
inline constexpr const char* kKaiQueueLabel = "kai.scheduler/queue";
inline constexpr const char* kKaiUsualQueue = "default-queue";
inline constexpr const char* kKaiRequired = "kai.scheduler/topology-required-placement";
inline constexpr const char* kKaiPreferred = "kai.scheduler/topology-preferred-placement";
inline constexpr const char* kKaiSegmentSize = "kai.scheduler/segment-size";
inline constexpr const char* kKaiSegmentRequired = "kai.scheduler/segment-topology-required-placement";
inline constexpr const char* kKaiSegmentPreferred = "kai.scheduler/segment-topology-preferred-placement";

inline constexpr const char* kKueueQueueLabel = "kueue.x-k8s.io/queue-name";
inline constexpr const char* kKueueTopologyGate = "kueue.x-k8s.io/topology";
inline constexpr const char* kKueueRequired = "kueue.x-k8s.io/podset-required-topology";
inline constexpr const char* kKueuePreferred = "kueue.x-k8s.io/podset-preferred-topology";
inline constexpr const char* kKueueUnconstrained = "kueue.x-k8s.io/podset-unconstrained-topology";
inline constexpr const char* kKueueGroup = "kueue.x-k8s.io/podset-group-name";
inline constexpr const char* kKueueSliceRequired = "kueue.x-k8s.io/podset-slice-required-topology";
inline constexpr const char* kKueueSliceSize = "kueue.x-k8s.io/podset-slice-size";
inline constexpr const char* kKueueSliceLayers = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
inline constexpr const char* kKueueIndexOffset = "kueue.x-k8s.io/pod-index-offset";

inline constexpr const char* kVolcanoGroupVersion = "scheduling.volcano.sh/v1beta1";
inline constexpr const char* kVolcanoUsualQueue = "default";
inline constexpr const char* kVolcanoGroupAnnotation = "scheduling.k8s.io/group-name";

inline constexpr const char* kCoschedulingGroupVersion = "scheduling.x-k8s.io/v1alpha1";
inline constexpr const char* kCoschedulingGroupLabel = "scheduling.x-k8s.io/pod-group";

}  // namespace muster::scheduling
