#include "base/error.h"
#include "cli/operator_parts.h"
#include "operator/gate/controller.h"

namespace muster::cli {

OperatorPart gate_part() {
  const auto add_to = [](kube::Manager& manager, const Arguments& arguments) {
    const Duration bind_timeout = duration_flag(arguments, "--gang-bind-timeout", std::chrono::seconds(1))
                                      .value_or(std::chrono::minutes(2));
    gate::add_gang_gate(manager, bind_timeout);
  };
  return {{value_flag("--gang-bind-timeout", "DURATION",
                      "Withdraw a released gang if a pod has not bound by then. Default: 2m")},
          add_to};
}

}  // namespace muster::cli
