#pragma once

#include "features/conformance/kubernetes_check.h"
#include "run/engine/backend.h"

// The gang check as a category of a Certification.

namespace muster::conformance {

/// Makes the check that a launch stands for, on a thread of its own. It ends soon after `stop` is requested.
using CheckRunner = std::function<CheckRecord(const Launch& launch, std::stop_token stop)>;

/// A backend that gives checks to `runner`, and all else to `inner`. A check's log is its e2e.log. Without a
/// runner, a check could not test.
std::unique_ptr<Backend> with_checks(std::unique_ptr<Backend> inner, CheckRunner runner = {});

/// What a cohort's options ask for.
Timing pace_for(const Cohort& cohort);
/// The same on Kubernetes, for members that also tolerate `taints`.
KubernetesCheck kubernetes_check_for(const Launch& launch, const std::vector<Taint>& taints);

}  // namespace muster::conformance
