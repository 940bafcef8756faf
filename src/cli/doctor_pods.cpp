#include "cli/doctor_pods.h"

#include "cli/certification_flags.h"
#include "cli/cluster_flags.h"
#include "cli/output.h"
#include "operator/install/installation.h"
#include "operator/runs/doctor_pods.h"

namespace muster::cli {
namespace {

std::string find_probe_image(const kube::Client& client, const Arguments& arguments) {
  if (arguments.has("--probe-image")) return arguments.value("--probe-image");
  try {
    for (const install::Operator& installed : install::find_operators(client, "")) return installed.image;
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
  }
  throw InvalidInput("no installed operator shows which image holds the probe: give --probe-image");
}

}  // namespace

std::vector<Parameter> doctor_pod_parameters() {
  return grouped(
      "Kubernetes",
      {value_flag("--image", "IMAGE", "The image to check (default the probe categories' own)"),
       value_flag("--probe-image", "IMAGE", "Holds muster-probe (default the installed operator's)"),
       switch_flag("--privileged", "Build the pods as for one of the operator's privileged namespaces")});
}

std::unique_ptr<Backend> make_doctor_pods(const Arguments& arguments) {
  kube::Client client(kube::load_config(chosen_cluster(arguments)));
  runs::RunSettings settings{.catalog = load_catalog(arguments),
                             .probe_image = find_probe_image(client, arguments)};
  if (arguments.has("--privileged")) settings.privileged_namespaces = {"*"};
  return runs::make_doctor_pods(std::move(client), std::move(settings), arguments.value("--image"),
                                [](const std::string& message) { print_notice("warning: ", message); });
}

}  // namespace muster::cli
