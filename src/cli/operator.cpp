#include "base/error.h"
#include "base/files.h"
#include "cli/cluster_flags.h"
#include "cli/operator_parts.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "clients/kube/manager.h"
#include "operator/crd/definition.h"

namespace muster::cli {
namespace {

std::vector<OperatorPart> operator_parts() {
  std::vector<OperatorPart> parts;
  parts.push_back(runs_part());
  parts.push_back(handoff_part());
  parts.push_back(gate_part());
  parts.push_back(admission_part());
  return parts;
}

kube::ManagerSettings manager_settings(const Arguments& arguments) {
  kube::ManagerSettings settings{.groups = {crd::kGroup},
                                 .watched_namespace = arguments.value("--watch-namespace"),
                                 .listen = arguments.value("--metrics-listen"),
                                 .metrics_token_file = arguments.value("--metrics-token-file")};
  if (arguments.has("--metrics-token-file") && trim(read_file(settings.metrics_token_file)).empty())
    throw InvalidInput("--metrics-token-file: {} is empty", settings.metrics_token_file);
  if (arguments.has("--nvcre")) settings.groups.emplace_back(crd::kNvcreGroup);
  if (!arguments.has("--no-leader-election")) settings.lease = arguments.value("--lease", "muster-operator");
  if (settings.lease.empty() != arguments.has("--no-leader-election"))
    throw InvalidInput("--lease needs a name");
  settings.lease_duration =
      duration_flag(arguments, "--lease-duration", std::chrono::seconds(1)).value_or(settings.lease_duration);
  return settings;
}

int run_operator(const Arguments& arguments) {
  kube::ManagerSettings settings = manager_settings(arguments);
  kube::Manager manager(kube::Client(kube::load_config(chosen_cluster(arguments))), std::move(settings));
  for (const OperatorPart& part : operator_parts()) part.add_to(manager, arguments);
  manager.run();
  return kExitPassed;
}

}  // namespace

Subcommand operator_command() {
  std::vector<Parameter> parameters = {
      value_flag("--watch-namespace", "NAME", "Act in this namespace alone"),
      switch_flag("--nvcre", "Serve the same kinds under nvcre.nvidia.com too"),
      value_flag("--metrics-listen", "ADDR", "Serve /metrics, /healthz and /readyz, as on :8080"),
      value_flag("--metrics-token-file", "FILE", "/metrics then asks for this bearer token"),
      value_flag("--lease", "NAME", "The Lease that replicas contend for. Default: muster-operator"),
      value_flag("--lease-duration", "DURATION", "How long a silent leader keeps it. Default: 15s"),
      switch_flag("--no-leader-election", "Act at once; no other replica may run"),
  };
  append(parameters, cluster_flags());
  for (const OperatorPart& part : operator_parts()) append(parameters, part.parameters);
  return {.name = "operator",
          .summary = "Run the controllers of muster's Kubernetes resources",
          .parameters = parameters,
          .run = run_operator,
          .examples = "  muster setup crds | kubectl apply --server-side -f -\n  muster operator"};
}

}  // namespace muster::cli
