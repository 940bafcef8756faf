#pragma once

#include "backends/kubernetes/run_scope.h"

namespace muster::kubernetes {

/// Throws CouldNotTest if the site cannot run the cohort's workload at all.
void check_cohort(const RunScope& site, const Cohort& cohort);
/// A warning for each thing that the cohort's pods will have to do without.
Strings doubts_about_cohort(const RunScope& site, const Cohort& cohort);

}  // namespace muster::kubernetes
