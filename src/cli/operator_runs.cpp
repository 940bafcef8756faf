#include "base/error.h"
#include "cli/certification_flags.h"
#include "cli/fabric_flags.h"
#include "cli/operator_parts.h"
#include "operator/handoff/exporter.h"
#include "operator/runs/controllers.h"

namespace muster::cli {

OperatorPart runs_part() {
  std::vector<Parameter> parameters = {
      value_flag("--probe-image", "IMAGE",
                 "Has muster-probe in its PATH. Without one, only exec and single-node torch run"),
      list_flag("--allow-privileged", "NAMESPACE",
                "Its runs may have privileged pods and host paths; * is every namespace"),
      value_flag("--agent-address", "HOST",
                 "This machine's address at which pods reach it. Default: its first"),
      value_flag("--agent-timeout", "TIME", "Silence after which an agent counts as lost. Default: 30s"),
      value_flag("--max-runs", "N", "Further runs wait. Default: 32"),
      value_flag("--handoff-timeout", "TIME",
                 "How long a hand-off that fails may delay a verdict. Default: 2m"),
      catalog_parameter(),
      registry_parameter(),
  };
  for (Parameter& parameter : parameters) parameter.group = "Runs";
  std::ranges::move(fabric_flags(), std::back_inserter(parameters));
  const auto add_to = [](kube::Manager& manager, const Arguments& arguments) {
    runs::RunSettings settings{.catalog = load_catalog(arguments),
                               .mirror = Mirror(arguments.value("--registry")),
                               .probe_image = arguments.value("--probe-image"),
                               .privileged_namespaces = arguments.all("--allow-privileged"),
                               .agent_host = arguments.value("--agent-address"),
                               .fabric = fabric_to_ask(arguments, ""),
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
