#pragma once

#include "cli/command_line.h"
#include "operator/handoff/settings.h"

namespace muster::kube {
class Manager;
}

namespace muster::cli {

/// Some controllers of `muster operator`, with the flags that set them up.
struct OperatorPart {
  std::vector<Parameter> parameters;
  /// Throws InvalidInput.
  std::function<void(kube::Manager& manager, const Arguments& arguments)> add_to;
};

// Each is defined in operator_NAME.cpp, and listed in operator.cpp.
OperatorPart runs_part();
OperatorPart gate_part();
OperatorPart handoff_part();
OperatorPart admission_part();

/// What that part's flags say. Throws InvalidInput.
handoff::HandoffSettings handoff_settings(const Arguments& arguments);

}  // namespace muster::cli
