#pragma once

#include "model/groups/membership.h"

// What users and other programs may rely on when they use the operator's gang gate.
//
// A gang is the pods of one namespace that share a value of kGangLabel. Each is created with the scheduling
// gate kPlacementGate and the annotation kGangSizeAnnotation, and leaves schedulerName alone. The operator
// keeps a Gang (muster.dev/v1alpha1, plural gangs), named by the label's value, whose status says:
//
//   phase: Refused                      # or Waiting, Releasing, Placed, Withdrawn, Finished, Invalid
//   needed: 4                           # the gang's size
//   fit: 3                              # how many of its pods could be placed together
//   pods: [{name: w-0, uid: ...}, ...]  # the pods that this status is about, with `node` once they have one
//   conditions:
//   - {type: Refused, status: "True", reason: DoesNotFit, message: "3 of 4 pods fit: ..."}
//
// Refused is True only if every member exists and the solver found no room for them all. It is False, with
// another reason, while members are missing, for invalid annotations, and once the gang fits. A refusal is
// about the present pods exactly if `pods` lists their UIDs. The Gang need not be made or removed by hand.

namespace muster::scheduling {

inline constexpr const char* kPlacementGate = "muster.dev/placement";
/// Its value is a DNS label.
inline constexpr const char* kGangLabel = kPlainGangLabel;
/// How many pods must exist before any is released.
inline constexpr const char* kGangSizeAnnotation = kPlainGangSize;

/// With the value "enabled", the webhook adds the gate, and the gang and size of the pod's launcher.
inline constexpr const char* kOptInLabel = "muster.dev/placement";

// Optional. The domains are those of the named ClusterTopology, and apply to the whole gang.
inline constexpr const char* kTopologyAnnotation = "muster.dev/topology-name";
inline constexpr const char* kRequiredAnnotation = "muster.dev/pack-required";
inline constexpr const char* kPreferredAnnotation = "muster.dev/pack-preferred";
/// For kinds of the group tree: "tp=host, ep=clique, pp=block:preferred".
inline constexpr const char* kPackGroupsAnnotation = "muster.dev/pack-groups";

inline constexpr const char* kGangKind = "Gang";
inline constexpr const char* kRefusedCondition = "Refused";
inline constexpr const char* kDoesNotFitReason = "DoesNotFit";
/// True once every member is bound.
inline constexpr const char* kPlacedCondition = "Placed";
/// Present once the gang has nodes. If False, its message says which preference was missed, and why.
inline constexpr const char* kPreferencesCondition = "PreferencesMet";

}  // namespace muster::scheduling
