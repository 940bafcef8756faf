#include "model/cluster/topology/graph.h"

#include <fmt/core.h>

#include <algorithm>

namespace muster::topology {

std::string Port::text() const {
  std::string text = device.empty() ? owner : owner + " " + device;
  // Most NICs have one port.
  if (number > (on_switch() ? 0 : 1)) text += fmt::format(" port {}", number);
  return text;
}

std::string Port::label() const {
  if (device.empty()) return fmt::format("{}:{}", owner, number);
  return number > 1 ? fmt::format("{}:{}/{}", owner, device, number) : fmt::format("{}:{}", owner, device);
}

Cluster whole_cluster(Graph graph) {
  graph.cluster.network = std::move(static_cast<Network&>(graph));
  return std::move(graph.cluster);
}

Cluster cluster_of(Strings names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<Node> nodes;
  nodes.reserve(names.size());
  for (std::string& name : names) {
    Labels labels = {{kHostnameLabel, name}};
    nodes.push_back({.name = std::move(name), .labels = std::move(labels)});
  }
  return Cluster(std::move(nodes));
}

}  // namespace muster::topology
