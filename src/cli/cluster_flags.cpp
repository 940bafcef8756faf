#include "cli/cluster_flags.h"

namespace muster::cli {

std::vector<Parameter> cluster_flags() {
  const auto flag = [](const char* names, const char* value_name, const char* help) {
    return Parameter{.names = names, .value_name = value_name, .help = help, .group = "Kubernetes"};
  };
  return {flag("--kubeconfig", "FILE", "Default: $KUBECONFIG, ~/.kube/config, or the pod's service account"),
          flag("--context", "NAME", "Default: the current one"),
          flag("-n,--namespace", "NAME", "Default: the context's")};
}

kube::ConfigChoice chosen_cluster(const Arguments& arguments) {
  return {arguments.value("--kubeconfig"), arguments.value("--context"), arguments.value("--namespace")};
}

}  // namespace muster::cli
