#pragma once

#include <set>

#include "cli/preparation.h"
#include "run/plan/retest/conviction.h"

namespace muster::cli {

/// The backend's flags that a retest takes, for what has changed since the convicting run.
std::vector<Parameter> retest_backend_parameters();

/// The retest of a conviction in the state folder, on the backend of the run that made it. It gives this
/// process that run's NCCL_* and GLOO_* variables. Throws InvalidInput or CouldNotTest.
PreparedRun prepare_retest(const Conviction& conviction, const Run& earlier,
                           const std::set<std::string>& avoided, const Arguments& arguments);

}  // namespace muster::cli
