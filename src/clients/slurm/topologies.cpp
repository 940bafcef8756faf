#include "clients/slurm/topologies.h"

#include <algorithm>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "model/cluster/topology/slurm_readers.h"

namespace muster::slurm {
namespace {

/// Of the word KEY=VALUE in a line; empty if there is none.
std::string value_in(std::string_view line, std::string_view key_and_equals) {
  for (std::string_view word : split_words(line)) {
    if (!word.starts_with(key_and_equals)) continue;
    word.remove_prefix(key_and_equals.size());
    return word == "(null)" ? "" : std::string(word);
  }
  return "";
}

/// Only the names are taken from the configuration, which lacks the nodes that joined a topology later.
Strings topology_names(const Client& client) {
  Strings names;
  try {
    for (const Doc& document : parse_documents(client.run({"scontrol", "show", "topoconf"}), "topoconf")) {
      for (const Doc& one : document.items()) names.push_back(one["topology"].text());
    }
  } catch (const InvalidInput& error) {
    client.notify(std::string("Going on with Slurm's default topology alone: ") + error.what());
  } catch (const ControllerAway&) {
    throw;
  } catch (const CouldNotTest&) {
    // Releases before 25.05 do not know the question.
  }
  return names;
}

}  // namespace

Topologies::Topologies(const Client& client) {
  const Strings names = topology_names(client);
  add("", client.topology());
  if (names.size() < 2) return;
  for (const std::string& name : names) add(name, client.topology(name));
  const std::string partitions = client.run({"scontrol", "--oneliner", "--all", "show", "partition"});
  for (const std::string_view line : split(partitions, '\n')) {
    if (const std::string name = value_in(line, "Topology="); in_blocks_.contains(name))
      topology_of_partition_[value_in(line, "PartitionName=")] = name;
  }
}

void Topologies::add(const std::string& name, const std::string& text) {
  std::set<std::string>& nodes = in_blocks_[name];
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("BlockName=")) continue;
    for (std::string& node : printed_hosts(value_in(line, "Nodes="))) nodes.insert(std::move(node));
  }
  const auto is_new = [&](const char* kind) { return contains(text, kind) && !contains(text_, kind); };
  if (is_new("SwitchName=") || is_new("BlockName=")) text_ += text + "\n";
}

const std::set<std::string>& Topologies::nodes_in_blocks(const std::string& partition) const {
  const auto own = topology_of_partition_.find(partition);
  return in_blocks_.at(own == topology_of_partition_.end() ? "" : own->second);
}

std::string Topologies::obstacle(const std::string& partition, const std::string& node) const {
  return has_blocks(partition) && !nodes_in_blocks(partition).contains(node) ? "it is in no Slurm block" : "";
}

Cluster complete_nodes(const Cluster& described, const NodeTable& table, const Topologies& topologies) {
  Cluster cluster = described;
  topology::apply_slurm_topology(topologies.text(), cluster);
  // Two sources name their switches differently, so they cannot share one tree.
  const bool wired =
      std::ranges::any_of(described.nodes(), [](const Node& node) { return !node.switches.empty(); });
  for (const Node& given : described.nodes()) {
    Node& node = *cluster.find(given.name);
    if (wired) node.switches = given.switches;
    const auto known = table.nodes.find(node.name);
    if (known == table.nodes.end()) continue;
    Node from_slurm = to_node(node.name, known->second);
    node.labels.merge(from_slurm.labels);
    if (!node.gpus) node.gpus = from_slurm.gpus;
    node.gpus_fitted = std::max(node.gpus_fitted, from_slurm.gpus_fitted);
    node.gpu_labels_unknown = from_slurm.gpu_labels_unknown && node.gpu_model.empty();
  }
  return cluster;
}

}  // namespace muster::slurm
