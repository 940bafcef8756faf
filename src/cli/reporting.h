#pragma once

#include "cli/command_line.h"
#include "run/engine/run.h"

namespace muster::cli {

/// -o, with every form of a run's report.
Parameter report_form_parameter();

/// Prints the report of the run in `folder` in the form asked for, and returns the exit status.
/// The logs in `passing_folder` are read, and not referred to.
int print_report(const Run& run, const std::string& folder, bool in_progress, const Arguments& arguments,
                 const std::string& passing_folder = "");
/// For a run that could not begin: a program that reads the result gets one, and not that of an earlier run.
void print_obstacle(const std::string& cause, const Arguments& arguments);

}  // namespace muster::cli
