#pragma once

#include "run/plan/retest/conviction.h"
#include "run/plan/workflow_spec.h"

namespace muster::history {

/// For a node's conviction that has only a category and a reason, as release cb78513 stored them: whether a
/// workflow of that category could have shown such a fault. One that neither compares speeds nor has a
/// threshold could not show a slow node, nor could one that left it alone in a cluster that has more nodes.
bool could_have_shown(const WorkflowSpec& workflow, const Conviction& conviction, size_t cluster_size);

}  // namespace muster::history
