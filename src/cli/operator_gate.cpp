#include "base/error.h"
#include "cli/operator_parts.h"
#include "gate/controller.h"

namespace muster {

OperatorPart gate_part() {
  const auto add_to = [](kube::Manager& manager, const Arguments& arguments) {
    Duration bind_timeout{};
    try {
      bind_timeout = parse_duration(arguments.value("--gang-bind-timeout", "2m"));
      if (bind_timeout < std::chrono::seconds(1)) throw InvalidInput("must be at least 1s");
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::string("--gang-bind-timeout: ") + error.what());
    }
    gate::add_gang_gate(manager, bind_timeout);
  };
  return {{{.names = "--gang-bind-timeout",
            .value_name = "DURATION",
            .help = "Withdraw a released gang if a pod has not bound by then. Default: 2m"}},
          add_to};
}

}  // namespace muster
