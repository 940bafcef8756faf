#pragma once

#include "backends/kubernetes/run_scope.h"
#include "features/conformance/category.h"

namespace muster::runs {

/// On the ConfigMap that holds a check's evidence. Its value is the check's name.
inline constexpr const char* kEvidenceLabel = "muster.dev/evidence";

/// Throws pods::Forbidden unless the site's runs may have pods outside their namespace.
void allow_checks(const kubernetes::RunScope& site);

/// Checks the cluster's scheduler, and leaves the evidence in a ConfigMap that the run's resource owns.
conformance::CheckRunner gang_checker(const kube::Client& client, const kubernetes::RunScope& site);

}  // namespace muster::runs
