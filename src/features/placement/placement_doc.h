#pragma once

#include "features/placement/placement.h"
#include "formats/doc/doc.h"

namespace muster::placement {

/// An entry of `constraints`, in `muster place -o json` and in a Gang's status.
Doc judgement_to_doc(const GangSpec& workload, const Judgement& judgement);
/// As docs/placement.md describes it, without `result`.
Doc placement_to_doc(const GangSpec& workload, const Placement& placement);

}  // namespace muster::placement
