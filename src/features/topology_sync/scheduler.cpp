#include "features/topology_sync/scheduler.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/name_index.h"

namespace muster::topology_sync {

topology::Graph graph_for(Sources sources, const Strings& nodes, const std::string& owner,
                          Strings& warnings) {
  if (std::ranges::any_of(
          sources, [](const topology::Source& one) { return one.graph.basis == topology::Basis::kChoice; }))
    sources = {{"--hosts", topology::merge(std::move(sources))}};
  if (nodes_in(sources, nodes).empty())
    throw CouldNotTest("the sources tell of none of the nodes of " + owner + ": " + brief_hostlist(nodes));
  sources.push_back({owner, {.basis = topology::Basis::kScheduler, .cluster = topology::cluster_of(nodes)}});
  topology::Graph graph = topology::merge(std::move(sources));
  const topology::GraphReview review = topology::review(graph);
  for (const topology::Flaw& flaw : review.flaws) warnings.push_back(flaw.name + ": " + flaw.message);
  warnings.insert(warnings.end(), review.warnings.begin(), review.warnings.end());
  return graph;
}

Strings nodes_in(const Sources& sources, const Strings& nodes) {
  topology::NameIndex index;
  for (const std::string& node : nodes) index.add(node);
  std::set<std::string> told;
  for (const topology::Source& source : sources) {
    for (const Node& node : source.graph.cluster.nodes()) {
      if (const std::string* name = index.resolve(node.name)) told.insert(*name);
    }
  }
  return {told.begin(), told.end()};
}

}  // namespace muster::topology_sync
