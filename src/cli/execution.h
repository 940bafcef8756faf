#pragma once

#include "cli/preparation.h"

namespace muster {

/// run_parameters, and those of carrying a run out.
std::vector<Parameter> execution_parameters();

/// Carries out a new run, or with --resume a stored one, prints its report and returns the exit status.
/// Throws InvalidInput or CouldNotTest.
int execute(const Arguments& arguments, const Adjustment& adjust = {});

}  // namespace muster
