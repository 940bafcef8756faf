#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

constexpr size_t kLongestSlurmName = 64;
/// topograph's switch, and ours, for the nodes whose place is not known.
inline constexpr const char* kNoTopologySwitch = "no-topology";

/// A switch or a block as Slurm's files state it. Nodes and children are host lists.
struct SlurmEntry {
  std::string name;
  std::string nodes;
  std::string children;
  /// What it stands for, as a comment says: a clique, or the switch's real name.
  std::string meaning;
  int line = 0;
};

/// What topology.conf and topology.yaml have in common.
struct SlurmEntries {
  std::vector<SlurmEntry> switches;
  std::vector<SlurmEntry> blocks;
  /// Nodes in a ring, a torus or a second tree, which are listed but not placed.
  std::vector<SlurmEntry> others;
  std::vector<int64_t> block_sizes;
};

/// Reads "18,36". Throws InvalidInput unless each is the one before it times a power of two.
std::vector<int64_t> parse_block_sizes(std::string_view text);

/// Gives entries the meaning that a `# name=meaning` comment anywhere in `text` states.
void read_meanings(std::string_view text, SlurmEntries& entries);

/// Throws InvalidInput, naming `source` and the line, for what would stop slurmctld.
Graph graph_of(const SlurmEntries& entries, std::string_view source);

}  // namespace muster::topology
