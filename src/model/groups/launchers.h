#pragma once

#include <optional>

#include "model/groups/membership.h"
#include "model/groups/rendezvous.h"

namespace muster {

/// The gang that a pod's labels and owner put it in, with its `index` but no `node_rank`. Empty for none.
std::optional<Membership> gang_by_launcher(const Doc& pod, const Rendezvous& rendezvous,
                                           const ObjectLookup& lookup);

}  // namespace muster
