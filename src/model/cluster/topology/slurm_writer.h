#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// topology.conf for each of Slurm's two plugins, and topology.yaml, which holds both.
enum class SlurmForm { kTree, kBlock, kYaml };
constexpr auto names_of(SlurmForm /*unused*/) {
  return std::to_array<std::string_view>({"tree", "block", "yaml"});
}

struct SlurmStyle {
  SlurmForm form = SlurmForm::kTree;
  /// If empty, the source's, or else the smallest block, doubled as often as there are blocks for it.
  std::vector<int64_t> block_sizes;
  /// If not empty, a regular expression whose first group, in its hosts' names, names a block.
  std::string block_name_pattern;
  /// In a tree, each clique is a leaf switch, which is how Slurm before 23.11 can keep jobs inside one.
  bool cliques_as_leaves = true;
  /// Several top switches get a root. Without it no job can span them.
  bool one_root = true;
};

struct SlurmFile {
  std::string text;
  Strings warnings;
};

/// The first line of every file that is written here.
inline constexpr const char* kSlurmFileHeading = "# Written by muster topology.\n";

/// The same graph gives the same text. Each block, and each clique in a tree, has "# <name>=<clique>" on the
/// line above it. Throws InvalidInput where Slurm would refuse the file, as for blocks without a clique.
SlurmFile write_slurm_file(const Graph& graph, const SlurmStyle& style);

}  // namespace muster::topology
