#pragma once

#include <string>

#include "features/placement/placement.h"

namespace muster::cli {

/// A placement or an audit for a terminal. `verdict` follows the workload's name.
std::string placement_to_text(const placement::GangSpec& workload, const placement::Placement& placement,
                              const std::string& verdict, bool good, bool colour);

}  // namespace muster::cli
