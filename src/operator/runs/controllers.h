#pragma once

#include "clients/kube/manager.h"
#include "operator/runs/settings.h"

namespace muster::runs {

/// Adds the controllers of Certifications, WorkloadRuns, Workflows and Jobs, in each of the manager's groups.
void add_controllers(kube::Manager& manager, RunSettings settings);

}  // namespace muster::runs
