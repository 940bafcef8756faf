#pragma once

#include "run/plan/resource_requests.h"

namespace muster {

/// Adds to the cohort's Workload::pod what its options ask for, and what its platform needs to reach RDMA.
/// Call it before request_resources. A user's own workload, which is not `from_catalog`, gets nothing that
/// takes privileges.
void add_pod_parts(const std::vector<const Node*>& nodes, const Fabric& fabric, bool from_catalog,
                   Cohort& cohort);

}  // namespace muster
