#include "run/plan/pod_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/doc/write.h"

namespace muster {
namespace {

constexpr std::string_view kGkeNetwork = "networking.gke.io.networks/";
constexpr const char* kGkeInterfaces = "networking.gke.io/interfaces";

/// GKE attaches the networks that a node advertises only to a pod that lists them. The numbers are those of
/// Google's manifests, and NCCL_FASTRAK_IFNAME counts on them.
Doc gke_interfaces(const Node& node, const Fabric& fabric) {
  const bool is_tcpxo = fabric.name == "tcpxo";
  Strings networks;
  for (const auto& [resource, count] : node.resources) {
    if (count == 0 || !resource.starts_with(kGkeNetwork) || resource.ends_with(".IP")) continue;
    if (is_tcpxo || contains(fabric.resources, resource))
      networks.push_back(resource.substr(kGkeNetwork.size()));
  }
  std::erase(networks, "default");
  if (networks.empty()) return {};
  std::ranges::sort(networks, natural_less);
  Doc interfaces = Doc::array({Doc::object({{"interfaceName", "eth0"}, {"network", "default"}})});
  int number = is_tcpxo ? 1 : 2;
  for (const std::string& network : networks)
    interfaces.push(Doc::object({{"interfaceName", fmt::format("eth{}", number++)}, {"network", network}}));
  return interfaces;
}

/// On OKE, RDMA interfaces that are not handed out as virtual functions are only in the host's network.
bool needs_host_network(const Node& node, const Fabric& fabric, const Cohort& cohort) {
  const std::string* shape = node.label("node.kubernetes.io/instance-type");
  const Strings own_ways = {"networkAttachments", "nicResourceName", "rdmaDeviceAccess", "hostNetwork"};
  return cohort.platform == "oci" && fabric.resources.empty() && shape != nullptr &&
         shape->starts_with("BM.GPU") &&
         contains(Strings{"a100", "h100", "h200", "b200", "b300", "gb200", "gb300"}, cohort.architecture) &&
         cohort.settings.scale != Scale::kIntraNode &&
         std::ranges::none_of(own_ways, [&](const std::string& way) { return cohort.options.has(way); });
}

}  // namespace

void add_pod_parts(const std::vector<const Node*>& nodes, const Fabric& fabric, bool from_catalog,
                   Cohort& cohort) {
  Doc& pod = cohort.workload.pod;
  const bool uses_nics = uses_network_devices(cohort) && cohort.options["mlnxPerNode"].integer(1) != 0;
  if (uses_nics && from_catalog && needs_host_network(*nodes[0], fabric, cohort)) {
    cohort.options.set("hostNetwork", true);
    cohort.options.set("rdmaDeviceAccess", "hostPath");
  }
  for (const char* part : {"volumes", "volumeMounts", "initContainers", "hostNetwork"}) {
    if (!cohort.options[part].is_null() && !pod.has(part)) pod.set(part, cohort.options[part]);
  }
  Doc annotations = cohort.options["podAnnotations"];
  if (const Doc interfaces = gke_interfaces(*nodes[0], fabric);
      uses_nics && !interfaces.is_null() && !annotations.has(kGkeInterfaces)) {
    annotations.set("networking.gke.io/default-interface", "eth0");
    annotations.set(kGkeInterfaces, to_json(interfaces));
  }
  if (!annotations.is_null()) pod.set("annotations", std::move(annotations));
}

}  // namespace muster
