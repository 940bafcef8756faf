#pragma once

#include "clients/kube/kind.h"
#include "model/groups/group_map.h"
#include "model/groups/membership.h"

// A map as Kubernetes objects. `gang` holds the value of kMapLabel, and `owner` is an ownerReference.

namespace muster::preflight {

/// "true" on the ConfigMap of a map that awaits nobody.
inline constexpr const char* kCompleteAnnotation = "muster.dev/map-complete";
inline constexpr const char* kAttemptAnnotation = "muster.dev/map-attempt";

/// What a gang's objects are deleted with: the launcher's object, else the pod.
Doc owner_of_gang(const Doc& pod, const Membership& membership);

/// The file that pods mount, gzipped if need be, with its hash in kRevisionAnnotation. A map that does not
/// fit even so becomes an obstacle.
Doc config_map_for(const kube::Key& gang, const GroupMap& map, const Doc& owner);

/// `attempt` may be any text.
kube::Key group_map_key(const kube::Key& gang, const std::string& attempt);
/// The record of one attempt. Members and kinds that would bring it near etcd's limit are left out.
Doc group_map_for(const kube::Key& gang, const GroupMap& map, const Doc& owner);

}  // namespace muster::preflight
