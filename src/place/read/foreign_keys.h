#pragma once

// The annotations by which workloads speak to other schedulers.

namespace muster::placement {

inline constexpr const char* kKaiRequired = "kai.scheduler/topology-required-placement";
inline constexpr const char* kKaiPreferred = "kai.scheduler/topology-preferred-placement";
inline constexpr const char* kKaiSegmentSize = "kai.scheduler/segment-size";
inline constexpr const char* kKaiSegmentRequired = "kai.scheduler/segment-topology-required-placement";
inline constexpr const char* kKaiSegmentPreferred = "kai.scheduler/segment-topology-preferred-placement";

inline constexpr const char* kKueueRequired = "kueue.x-k8s.io/podset-required-topology";
inline constexpr const char* kKueuePreferred = "kueue.x-k8s.io/podset-preferred-topology";
inline constexpr const char* kKueueGroup = "kueue.x-k8s.io/podset-group-name";
inline constexpr const char* kKueueSliceRequired = "kueue.x-k8s.io/podset-slice-required-topology";
inline constexpr const char* kKueueSliceSize = "kueue.x-k8s.io/podset-slice-size";
inline constexpr const char* kKueueSliceLayers = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
inline constexpr const char* kKueueIndexOffset = "kueue.x-k8s.io/pod-index-offset";

}  // namespace muster::placement
