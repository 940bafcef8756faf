#include "cli/cluster_flags.h"

#include "doc/schema.h"

namespace muster {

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

std::optional<Duration> duration_flag(const Arguments& arguments, const std::string& flag) {
  if (!arguments.has(flag)) return std::nullopt;
  const std::string text = arguments.value(flag);
  validate(text, Schema::duration(), flag);
  return parse_duration(text);
}

}  // namespace muster
