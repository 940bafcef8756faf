#pragma once

#include "backends/kubernetes/run_scope.h"

namespace muster::pods {

/// Throws CouldNotTest if the site cannot run the cohort's workload at all.
void check_cohort(const Site& site, const Cohort& cohort);
/// A warning for each thing that the cohort's pods will have to do without.
Strings doubts_about_cohort(const Site& site, const Cohort& cohort);

}  // namespace muster::pods
