#pragma once

#include "model/cluster/cluster.h"
#include "run/plan/retest/conviction.h"
#include "run/plan/workflow_spec.h"

// A retest is a workflow that repeats the test of one conviction. Its one cohort holds only the nodes that
// are on trial. Their partners run jobs and get no verdict.

namespace muster::retest {

/// Null if it is no retest.
const Retest* retest_of(const WorkflowSpec& workflow);
inline bool is_retest(const WorkflowSpec& workflow) { return retest_of(workflow) != nullptr; }
/// All that the cohort's jobs may run on: its own nodes, and in a retest their partners.
Strings nodes_used_by(const Cohort& cohort);

/// The test's own nodes and its spares.
Strings candidates_for(const Conviction& conviction);

/// Turns `resolved`, the convicting category on those candidates that can run it, into the retest. A partner
/// that is not among them gives way to a spare on the same path. If the test cannot be made up, the workflow
/// runs nothing and says why. Throws InvalidInput if the conviction has no sound test.
WorkflowSpec make_retest(const Conviction& conviction, WorkflowSpec resolved, const Cluster& cluster);

}  // namespace muster::retest
