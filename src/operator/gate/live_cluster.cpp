#include "operator/gate/live_cluster.h"

#include "clients/kube/object.h"
#include "model/cluster/kubernetes_nodes.h"
#include "operator/crd/definition.h"

namespace muster::gate {

std::vector<placement::Topology> list_topologies(const kube::Client& client, Strings& complaints) {
  const std::string grove = "grove.io/v1alpha1";
  std::vector<placement::Topology> topologies;
  for (const kube::Kind& kind :
       {crd::kind_of("ClusterTopology"),
        kube::Kind{grove, "ClusterTopologyBinding", "clustertopologybindings", false},
        kube::Kind{grove, "ClusterTopology", "clustertopologies", false}}) {
    std::vector<Doc> objects;
    try {
      objects = client.list(kind);
    } catch (const kube::ApiError& error) {
      if (!error.not_found() && (error.status != 403 || kind.api_version != grove)) throw;
    }
    for (const Doc& object : objects) {
      try {
        topologies.push_back(placement::read_topology(object, kind.name + " " + kube::key_of(object).name));
      } catch (const InvalidInput& error) {
        complaints.emplace_back(error.what());
      }
    }
  }
  return topologies;
}

Cluster cluster_of(const std::vector<Doc>& node_objects) {
  std::vector<Node> nodes;
  for (const Doc& object : node_objects) {
    Node& node = nodes.emplace_back(node_of_object(object));
    if (!object["metadata"]["labels"].has(kHostnameLabel)) node.labels.erase(kHostnameLabel);
  }
  return Cluster(std::move(nodes));
}

}  // namespace muster::gate
