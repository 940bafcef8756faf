#include "model/cluster/label_generations.h"

#include "model/cluster/cluster.h"
#include "model/cluster/topology/graph.h"

namespace muster {

const std::vector<Strings>& switch_label_generations() {
  static const std::vector<Strings> generations = [] {
    std::vector<Strings> all(1);
    for (int tier = 0; tier < topology::kMaxTiers; ++tier)
      all[0].push_back(kTierLabelPrefix + std::to_string(tier));
    for (const std::string prefix : {"network.topology.nvidia.com/", "network.topology.kubernetes.io/"}) {
      all.push_back({prefix + "leaf", prefix + "spine", prefix + "core"});
      all.push_back({prefix + "block", prefix + "spine", prefix + "datacenter"});
    }
    // AWS counts from the top, and newer instance types have a fourth layer.
    const std::string aws = "topology.k8s.aws/network-node-layer-";
    all.push_back({aws + "4", aws + "3", aws + "2", aws + "1"});
    all.push_back({aws + "3", aws + "2", aws + "1"});
    all.push_back({"cloud.google.com/gce-topology-subblock", "cloud.google.com/gce-topology-block"});
    return all;
  }();
  return generations;
}

const Strings& domain_labels() {
  static const Strings labels = {kCliqueLabel, kDomainLabel, "xclr.topology.nvidia.com/domain",
                                 "network.topology.nvidia.com/accelerator",
                                 "network.topology.kubernetes.io/accelerator"};
  return labels;
}

}  // namespace muster
