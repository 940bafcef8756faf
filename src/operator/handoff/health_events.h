#pragma once

#include "clients/nvsentinel/connector.h"
#include "operator/handoff/ledger.h"

namespace muster::handoff {

/// One for each hold: a healthy one if it is released, else a fatal one. Throws unless all were accepted.
void send_health_events(const nvsentinel::Connector& connector, const Holds& holds);

}  // namespace muster::handoff
