#include "base/error.h"
#include "cli/certification_flags.h"
#include "cli/operator_parts.h"
#include "operator/handoff/exporter.h"
#include "operator/runs/controllers.h"

namespace muster::cli {

OperatorPart runs_part() {
  std::vector<Parameter> parameters = {
      {.names = "--probe-image",
       .value_name = "IMAGE",
       .help = "Has muster-probe in its PATH. Without one, only exec and single-node torch run"},
      {.names = "--allow-privileged",
       .takes = Parameter::Takes::kManyValues,
       .value_name = "NAMESPACE",
       .help = "Its runs may have privileged pods and host paths; * is every namespace"},
      {.names = "--agent-address",
       .value_name = "HOST",
       .help = "This machine's address at which pods reach it. Default: its first"},
      {.names = "--agent-timeout",
       .value_name = "TIME",
       .help = "Silence after which an agent counts as lost. Default: 30s"},
      {.names = "--max-runs", .value_name = "N", .help = "Further runs wait. Default: 32"},
      {.names = "--handoff-timeout",
       .value_name = "TIME",
       .help = "How long a hand-off that fails may delay a verdict. Default: 2m"},
      catalog_parameter(),
      registry_parameter(),
  };
  for (Parameter& parameter : parameters) parameter.group = "Runs";
  const auto add_to = [](kube::Manager& manager, const Arguments& arguments) {
    runs::RunSettings settings{.catalog = load_catalog(arguments),
                               .mirror = Mirror(arguments.value("--registry")),
                               .probe_image = arguments.value("--probe-image"),
                               .privileged_namespaces = arguments.all("--allow-privileged"),
                               .agent_host = arguments.value("--agent-address"),
                               .hand_off = handoff::Exporter(manager, handoff_settings(arguments))};
    settings.agent_timeout =
        duration_flag(arguments, "--agent-timeout", std::chrono::seconds(1)).value_or(settings.agent_timeout);
    settings.most_runs = count_flag(arguments, "--max-runs").value_or(settings.most_runs);
    settings.hand_off_patience =
        duration_flag(arguments, "--handoff-timeout").value_or(settings.hand_off_patience);
    runs::add_controllers(manager, std::move(settings));
  };
  return {std::move(parameters), add_to};
}

}  // namespace muster::cli
