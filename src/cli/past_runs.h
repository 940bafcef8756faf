#pragma once

#include <functional>

#include "cli/command_line.h"
#include "model/manifest/certification.h"
#include "run/history/record.h"

namespace muster::cli {

/// The run that `wanted` is the id of, or its start; the latest if it is empty. Throws InvalidInput.
Run load_stored_run(const std::string& wanted);
/// The latest `count` stored runs, oldest first. One that cannot be read is passed over with a warning.
void visit_stored_runs(size_t count, const std::function<void(const history::RunRecord&)>& visit);

Parameter tolerance_parameter();
/// As a share. Throws InvalidInput.
double read_tolerance(const Arguments& arguments);

/// --only-failed, --baseline and --priors: how earlier runs shape a new one.
std::vector<Parameter> past_run_parameters();
/// Throws InvalidInput.
void apply_past_run_flags(const Arguments& arguments, EarlierRuns& earlier);

}  // namespace muster::cli
