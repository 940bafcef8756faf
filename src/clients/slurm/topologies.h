#pragma once

#include <map>
#include <set>
#include <string>

#include "clients/slurm/nodes.h"

namespace muster::slurm {

/// Slurm's topologies. From 25.05 it may have several, such as a tree beside blocks, and each partition is
/// scheduled by one.
class Topologies {
 public:
  /// Throws CouldNotTest.
  explicit Topologies(const Client& client);

  /// The first tree and the first blocks, the default's before others, as `scontrol show topology` prints
  /// them.
  const std::string& text() const { return text_; }
  bool has_blocks(const std::string& partition) const { return !nodes_in_blocks(partition).empty(); }
  /// Why the partition's topology gives `node` to no job. Empty if it does.
  std::string obstacle(const std::string& partition, const std::string& node) const;

 private:
  void add(const std::string& name, const std::string& text);
  const std::set<std::string>& nodes_in_blocks(const std::string& partition) const;

  std::string text_;
  /// By topology; the default one has no name here.
  std::map<std::string, std::set<std::string>> in_blocks_;
  std::map<std::string, std::string> topology_of_partition_;
};

/// Adds Slurm's GPU counts, labels, switches and blocks to the nodes of `described`, where it does not have
/// its own. Throws InvalidInput for a topology that cannot be read.
Cluster complete_nodes(const Cluster& described, const NodeTable& table, const Topologies& topologies);

}  // namespace muster::slurm
