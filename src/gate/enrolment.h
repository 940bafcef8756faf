#pragma once

#include <string>

#include "doc/doc.h"
#include "groups/membership.h"

namespace muster::gate {

/// For the webhook: puts a new pod that has the label kOptInLabel behind the gate. Unless it states its gang
/// and the size, they are its launcher's. `unique` names the gang of a pod that is alone. Throws InvalidInput
/// for a pod that cannot wait for the others.
void enrol(Doc& pod, const std::string& unique, const ObjectLookup& lookup);

}  // namespace muster::gate
