#pragma once

#include "features/preflight/settings.h"
#include "model/cluster/cluster.h"
#include "model/groups/group_map.h"
#include "run/plan/workflow_spec.h"

namespace muster::preflight {

/// A cohort whose workload is the probe, on `device`, with the variables that it finds where it runs.
Cohort probe_on(DeviceKind device);

/// The checks that prove `map`'s groups. `names` has each member's node in `cluster`; one that is absent, or
/// not ready there, is left out and named. `base` says what runs: the probe, or nccl-tests' all-reduce,
/// beside which its other programs lie. Throws CouldNotTest if no node has a GPU for each of its ranks.
WorkflowSpec plan_preflight(const GroupMap& map, const Strings& names, const Cluster& cluster,
                            const Cohort& base, const PreflightSettings& settings);

}  // namespace muster::preflight
