#pragma once

#include <string>

#include "formats/doc/doc.h"
#include "model/groups/membership.h"

namespace muster::gate {

/// For the webhook: puts a new pod that has the label kOptInLabel behind the gate. Unless it states its gang
/// and the size, they are its JobSet's, its launcher's or its Job's. `unique` names the gang of a pod that is
/// alone. Throws InvalidInput for a pod that cannot wait for the others.
void enrol(Doc& pod, const std::string& unique, const ObjectLookup& lookup);

/// Throws InvalidInput for a pod with JobSet's exclusive-topology. JobSet lets a Job's other pods be created
/// only once the first has a node, and the gate gives it none until they exist.
void refuse_exclusive_topology(const Doc& pod);

}  // namespace muster::gate
