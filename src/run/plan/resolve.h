#pragma once

#include <vector>

#include "model/catalog/catalog.h"
#include "model/manifest/certification.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// One workflow for each category, in order. Every targeted node is in a cohort of each, or is named in its
/// `before_launch`. Throws InvalidInput, or CouldNotTest if no node is targeted.
std::vector<WorkflowSpec> resolve_workflows(const Certification& certification, const Catalog& catalog,
                                            const Cluster& cluster, bool containers);

}  // namespace muster
