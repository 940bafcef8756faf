#pragma once

#include <vector>

#include "features/placement/placement.h"

namespace muster::placement {

/// For an audit: marks each constraint as propagated if one of Grove's PodGangs among `objects` asks it of
/// all the group's pods at once. Does nothing if none refers to a pod of the workload.
void check_pod_gangs(const GangSpec& workload, const std::vector<Doc>& objects, Placement& audited);

}  // namespace muster::placement
