#pragma once

#include "clients/kube/manager.h"

namespace muster::handoff {

/// Adds the controller that shows each hold of the ledger as a Conviction, and its start and end as events on
/// the Node.
void add_notices(kube::Manager& manager);

}  // namespace muster::handoff
