#pragma once

#include "model/findings/conclusion.h"

namespace muster {

class GroupReview;

/// Turns what went wrong in the user's groups into findings, blaming as few nodes as the evidence allows. It
/// lists the nodes that are proven, and says why each of the others is not.
Conclusion attribute(const GroupReview& review);

/// A finding's kind: gpu, nic, or node for anything else.
FindingKind kind_of_device(std::string_view device);

}  // namespace muster
