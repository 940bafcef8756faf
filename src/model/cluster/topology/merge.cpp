#include "model/cluster/topology/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/hostlist.h"
#include "model/cluster/topology/cable_plan.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/fold.h"
#include "model/cluster/topology/lldp.h"
#include "model/cluster/topology/name_index.h"
#include "model/cluster/topology/tiers.h"

namespace muster::topology {
namespace {

void overlay(Node& node, const Node& more) {
  for (const auto& [key, value] : more.labels) {
    if (key != kHostnameLabel) node.labels[key] = value;
  }
  for (const auto& [key, count] : more.resources) node.resources[key] = count;
  if (!more.allocatable.empty()) node.allocatable = more.allocatable;
  if (!more.true_conditions.empty()) node.true_conditions = more.true_conditions;
  if (!more.taints.empty()) node.taints = more.taints;
  node.cordoned |= more.cordoned;
  if (!more.not_ready.empty()) node.not_ready = more.not_ready;
  if (!more.provider_id.empty()) node.provider_id = more.provider_id;
  if (!more.gpu_model.empty()) node.gpu_model = more.gpu_model;
  if (more.gpus) node.gpus = more.gpus;
  node.gpus_fitted = std::max(node.gpus_fitted, more.gpus_fitted);
  if (more.nics) node.nics = more.nics;
  if (!more.switches.empty()) node.switches = more.switches;
  // A block's name says less than a UUID does.
  if (!more.clique.empty() && (is_clique_name(more.clique) || !is_clique_name(node.clique)))
    node.clique = more.clique;
}

class Merger {
 public:
  Graph run(std::vector<Source> sources) {
    std::ranges::stable_sort(sources, {}, [](const Source& source) { return source.graph.basis; });
    const Basis leading = sources[0].graph.basis;
    for (Source& source : sources) {
      const Basis basis = source.graph.basis;
      if (source.graph.guesses_hosts && leading < Basis::kCables)
        choose_hosts(source.graph, [&](const std::string& name) { return names_.resolve(name) != nullptr; });
      add_nodes(source, basis != leading && (leading <= Basis::kNodeList || basis == Basis::kCables));
    }
    std::vector<Node> nodes;
    nodes.reserve(nodes_.size());
    for (auto& [name, node] : nodes_) nodes.push_back(std::move(node));
    merged_.cluster = Cluster(std::move(nodes));

    const auto has_cables = [](const Source& one) {
      return one.graph.basis == Basis::kCables && !one.graph.links.empty();
    };
    const bool cabled = std::ranges::any_of(sources, has_cables);
    for (Source& source : sources) {
      add_parts(source.graph);
      if (cabled ? has_cables(source) : !source.graph.links.empty()) add_links(source.graph, cabled);
    }
    if (cabled) {
      find_tiers(merged_);
      fold_into_tree(merged_);
    }
    link_neighbours(merged_);
    derive_cliques(merged_);
    for (const Source& source : sources) compare(source);
    return std::move(merged_);
  }

 private:
  void add_nodes(Source& source, bool only_known) {
    Strings left_out;
    Strings added;
    for (Node node : source.graph.cluster.nodes()) {
      // The cables' tree is derived again, from all of them and for the nodes that stay.
      if (source.graph.basis == Basis::kCables) node.switches.clear();
      if (const std::string* known = names_.resolve(node.name)) {
        overlay(nodes_.at(*known), node);
      } else {
        (only_known ? left_out : added).push_back(node.name);
        if (!only_known) nodes_.emplace(added.back(), std::move(node));
      }
    }
    for (const std::string& name : added) names_.add(name);
    // A plan is of the whole site.
    if (left_out.empty() || source.graph.guesses_hosts) return;
    merged_.warnings.push_back(fmt::format("{}: left out, since they are not among the cluster's nodes: {}",
                                           source.name, brief_hostlist(left_out)));
  }

  void add_parts(const Graph& graph) {
    std::set<std::string> told_again;
    for (const Gpu& gpu : graph.gpus) {
      if (const std::string* node = names_.resolve(gpu.node)) told_again.insert(*node);
    }
    std::erase_if(merged_.gpus, [&](const Gpu& gpu) { return told_again.contains(gpu.node); });
    for (const Gpu& gpu : graph.gpus) {
      if (const std::string* node = names_.resolve(gpu.node)) merged_.gpus.emplace_back(gpu).node = *node;
    }
    if (!graph.blocks.empty()) {
      merged_.blocks = graph.blocks;
      merged_.block_sizes = graph.block_sizes;
    }
    for (const PortErrors& errors : graph.port_errors)
      merged_.port_errors.emplace_back(errors).reading += merged_.counter_readings;
    merged_.counter_readings += graph.counter_readings;
    for (const auto& [guid, table] : graph.forwarding) merged_.forwarding[guid] = table;
    for (const Link& link : graph.neighbours) {
      if (const std::string* node = names_.resolve(link.lower.owner))
        merged_.neighbours.emplace_back(link).lower.owner = *node;
    }
    merged_.warnings.insert(merged_.warnings.end(), graph.warnings.begin(), graph.warnings.end());
  }

  /// Cables add up: scans of two planes make one fabric, and a later scan of a switch replaces its cables.
  void add_links(const Graph& graph, bool add_up) {
    if (!add_up) {
      merged_.switches.clear();
      merged_.links.clear();
    }
    std::map<std::string, std::string> names_by_id;
    std::set<std::string> taken;
    for (const Switch& one : merged_.switches) {
      names_by_id[one.id.empty() ? one.name : one.id] = one.name;
      taken.insert(one.name);
    }
    std::map<std::string, std::string> renamed;
    std::set<std::string> seen_again;
    for (Switch one : graph.switches) {
      std::string& name = renamed[one.name];
      if (const auto known = names_by_id.find(one.id.empty() ? one.name : one.id);
          known != names_by_id.end()) {
        seen_again.insert(name = known->second);
        continue;
      }
      while (!taken.insert(one.name).second) one.name += "-" + one.id;
      name = merged_.switches.emplace_back(std::move(one)).name;
    }
    const auto is_stale = [&](const Port& port) {
      return port.on_switch() && seen_again.contains(port.owner);
    };
    std::erase_if(merged_.links,
                  [&](const Link& link) { return is_stale(link.lower) || is_stale(link.upper); });
    for (Link link : graph.links) {
      for (Port* port : {&link.lower, &link.upper}) {
        if (port->on_switch()) port->owner = renamed.at(port->owner);
        if (port->kind != Port::Kind::kNode) continue;
        const std::string* node = names_.resolve(port->owner);
        if (node != nullptr) port->owner = *node;
        if (node == nullptr) port->kind = Port::Kind::kAdapter;
      }
      merged_.links.push_back(std::move(link));
    }
  }

  /// Sources have their own names for a leaf, so what counts is which nodes share one.
  void compare(const Source& source) {
    if (source.graph.basis == Basis::kCables) return;
    std::map<std::string, std::map<std::string, Strings>> leaves;
    Strings in_other_clique;
    for (const Node& told : source.graph.cluster.nodes()) {
      const std::string* name = names_.resolve(told.name);
      if (name == nullptr) continue;
      const Node& node = *merged_.cluster.find(*name);
      if (!told.switches.empty()) leaves[told.switches[0]][node.switches.at(0)].push_back(*name);
      if (is_clique_name(told.clique) && told.clique != node.clique) in_other_clique.push_back(*name);
    }
    for (const auto& [leaf, parts] : leaves) {
      if (parts.size() == 1) continue;
      Strings places;
      for (const auto& [actual, nodes] : parts)
        places.push_back(fmt::format("{} under {}", brief_hostlist(nodes), actual));
      merged_.warnings.push_back(fmt::format("{}: the nodes of {} are apart in another source: {}",
                                             source.name, leaf, join(places, "; ")));
    }
    if (in_other_clique.empty()) return;
    merged_.warnings.push_back(fmt::format("{}: another source overrules the clique of {}", source.name,
                                           brief_hostlist(in_other_clique)));
  }

  std::map<std::string, Node> nodes_;
  NameIndex names_;
  Graph merged_;
};

}  // namespace

Graph merge(std::vector<Source> sources) {
  if (sources.size() > 1) return Merger().run(std::move(sources));
  Graph graph = sources.empty() ? Graph() : std::move(sources[0].graph);
  link_neighbours(graph);
  return graph;
}

}  // namespace muster::topology
