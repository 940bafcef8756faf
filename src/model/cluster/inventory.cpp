#include "model/cluster/inventory.h"

#include "model/cluster/topology/lldp.h"
#include "model/cluster/topology/sources.h"

namespace muster {

Cluster read_inventory(std::string_view text, std::string_view source) {
  topology::Graph graph = topology::read_source(text, source);
  topology::require_nodes(graph, source);
  topology::link_neighbours(graph);
  return topology::whole_cluster(std::move(graph));
}

}  // namespace muster
