#pragma once

#include "cli/command_line.h"

namespace muster::cli {

/// The flags that only `muster topology sync` takes.
std::vector<Parameter> sync_parameters();
int sync_topology(const Arguments& arguments);

}  // namespace muster::cli
