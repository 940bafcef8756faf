#include "cli/cluster_flags.h"

#include "base/error.h"

namespace muster::cli {

std::vector<Parameter> cluster_flags() {
  const auto flag = [](const char* names, const char* value_name, const char* help) {
    return Parameter{.names = names, .value_name = value_name, .help = help, .group = "Kubernetes"};
  };
  return {
      flag("--kubeconfig", "FILE", "Default: $KUBECONFIG, ~/.kube/config, or the pod's service account"),
      flag("--context", "NAME", "Default: the current one"),
      flag("--as", "USER", "Act as that user"),
      {"--as-group", Parameter::Takes::kManyValues, "GROUP", "And as a member of that group", "Kubernetes"},
      flag("-n,--namespace", "NAME", "Default: the context's")};
}

kube::ConfigChoice chosen_cluster(const Arguments& arguments) {
  if (arguments.has("--as-group") && !arguments.has("--as")) throw InvalidInput("--as-group needs --as");
  return {arguments.value("--kubeconfig"), arguments.value("--context"), arguments.value("--namespace"),
          arguments.value("--as"), arguments.all("--as-group")};
}

}  // namespace muster::cli
