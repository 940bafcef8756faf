#pragma once

#include "clients/nvsentinel/connector.h"
#include "features/preflight/pod_contract.h"

namespace muster::preflight {

/// What a check container tells NVSentinel about its own `node`. It is never fatal: the check ran in a
/// tenant's image, and so is no ground for a quarantine.
nvsentinel::HealthEvent health_of_node(const PreflightSummary& summary, const std::string& node);

}  // namespace muster::preflight
