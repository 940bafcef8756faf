#pragma once

#include <vector>

#include "formats/doc/doc.h"
#include "features/placement/placement.h"

namespace muster::placement {

/// An entry of `constraints`, in `muster place -o json` and in a Gang's status.
Doc judgement_to_doc(const Workload& workload, const Judgement& judgement);
/// As docs/placement.md describes it, without `result`.
Doc placement_to_doc(const Workload& workload, const Placement& placement);

}  // namespace muster::placement
