#include "model/cluster/topology/slurm_layout.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/random.h"
#include "logs/lines/scan.h"
#include "model/cluster/topology/outline.h"

namespace muster::topology {
namespace {

/// Slurm keeps the number at a name's end in 64 bits, and a longer one comes back changed.
bool ends_in_long_number(std::string_view name) {
  constexpr size_t kMostDigits = 18;
  return name.size() - (name.find_last_not_of("0123456789") + 1) > kMostDigits;
}

/// Hands out names that survive Slurm's parser, each once.
class SlurmNames {
 public:
  std::string claim(const std::string& wanted) {
    std::string base = wanted.empty() ? "_" : wanted;
    std::ranges::replace_if(
        base, [](char c) { return !scan::is_host_char(c); }, '_');
    if (ends_in_long_number(base)) base += '_';
    while (true) {
      const int use = ++uses_[base];
      std::string name = use == 1 ? base : fmt::format("{}-{}", base, use);
      if (name.size() > kLongestSlurmName)
        name = fmt::format("{}-{:016x}", name.substr(0, kLongestSlurmName - 17), stable_hash(name));
      if (taken_.insert(name).second) return name;
    }
  }

 private:
  std::map<std::string, int> uses_;
  std::set<std::string> taken_;
};

std::string name_from_hosts(const Clique& clique, const RE2& pattern, Strings& warnings) {
  std::set<std::string> names;
  for (const std::string& node : clique.nodes) {
    std::string name;
    RE2::PartialMatch(node, pattern, &name);
    names.insert(name);
  }
  if (names.size() == 1 && !names.begin()->empty()) return *names.begin();
  warnings.push_back(fmt::format("the hosts of {} ({}) give no one name for their block, so it is numbered",
                                 clique.name, brief_hostlist(clique.nodes)));
  return "";
}

/// The source's blocks keep their names and their order, which decides the larger blocks that Slurm forms.
std::vector<SlurmEntry> lay_out_blocks(const Graph& graph, const std::vector<Clique>& cliques,
                                       const SlurmStyle& style, Strings& warnings) {
  const RE2 pattern(style.block_name_pattern, RE2::Quiet);
  if (!style.block_name_pattern.empty() && pattern.NumberOfCapturingGroups() < 1) {
    throw InvalidInput("the pattern for block names, '{}': {}", style.block_name_pattern,
                       pattern.ok() ? "it has no group, such as (r[0-9]+)" : pattern.error());
  }
  std::map<std::string, const Clique*> waiting;
  for (const Clique& clique : cliques) waiting[clique.name] = &clique;
  SlurmNames names;
  std::vector<SlurmEntry> blocks;
  const auto add = [&](const std::string& clique_name, std::string name) {
    const auto found = waiting.find(clique_name);
    if (found == waiting.end()) return;
    if (!style.block_name_pattern.empty()) name = name_from_hosts(*found->second, pattern, warnings);
    if (name.empty()) name = fmt::format("block{:03}", blocks.size() + 1);
    blocks.push_back({.name = names.claim(name),
                      .nodes = compress_hostlist(found->second->nodes),
                      .meaning = clique_name});
    waiting.erase(found);
  };
  for (const Block& block : graph.blocks) {
    if (block.clique.empty()) blocks.push_back({.name = names.claim(block.name)});
    add(block.clique, block.name);
  }
  for (const Clique& clique : cliques) add(clique.name, "");
  return blocks;
}

std::vector<int64_t> block_sizes_for(const Graph& graph, const std::vector<Clique>& cliques,
                                     const SlurmStyle& style, Strings& warnings) {
  const auto size_of = [](const Clique& clique) { return std::ssize(clique.nodes); };
  const Clique& smallest = *std::ranges::min_element(cliques, {}, size_of);
  std::vector<int64_t> sizes = style.block_sizes.empty() ? graph.block_sizes : style.block_sizes;
  if (sizes.empty()) {
    for (int64_t blocks = 1; blocks <= std::ssize(cliques); blocks *= 2)
      sizes.push_back(blocks * size_of(smallest));
  } else if (size_of(smallest) < sizes[0]) {
    warnings.push_back(fmt::format("{} has {}, fewer than the block size of {}, which needs Slurm 25.05",
                                   smallest.name, count_of(smallest.nodes.size(), "node"), sizes[0]));
  }
  return sizes;
}

class TreeLayout {
 public:
  TreeLayout(const Graph& graph, const std::vector<SlurmEntry>& blocks) {
    for (const auto& [group, members] : switch_groups(graph)) meanings_[group] = compress_hostlist(members);
    for (const SlurmEntry& block : blocks) block_names_[block.meaning] = block.name;
  }

  std::vector<SlurmEntry> lay_out(Branch top, bool one_root) {
    if (!top.nodes.empty()) {
      const bool has_root = one_root && top.children.size() == 1 && !top.children[0].children.empty();
      (has_root ? top.children[0] : top)
          .children.push_back({.name = kNoTopologySwitch, .nodes = std::exchange(top.nodes, {})});
    }
    if (one_root && top.children.size() > 1) {
      top.name = "root";
      add(top);
    } else {
      for (const Branch& child : top.children) add(child);
    }
    return std::move(entries_);
  }

 private:
  /// Children come first, so that a switch that we make up never takes the name of a real one below it.
  std::string add(const Branch& branch) {
    Strings children = each_of(branch.children, [&](const Branch& child) { return add(child); });
    // A switch has nodes or switches, never both.
    const bool is_leaf = children.empty();
    if (!is_leaf && !branch.nodes.empty())
      children.push_back(add({.name = branch.name + "-nodes", .nodes = branch.nodes}));
    SlurmEntry entry{.name = names_.claim(branch.is_clique ? block_names_.at(branch.name) : branch.name),
                     .nodes = is_leaf ? compress_hostlist(branch.nodes) : "",
                     .children = compress_hostlist(children)};
    if (branch.is_clique || entry.name != branch.name) entry.meaning = branch.name;
    if (!branch.is_clique && meanings_.contains(branch.name)) entry.meaning = meanings_.at(branch.name);
    return entries_.emplace_back(std::move(entry)).name;
  }

  std::map<std::string, std::string> meanings_;
  std::map<std::string, std::string> block_names_;
  SlurmNames names_;
  std::vector<SlurmEntry> entries_;
};

}  // namespace

SlurmEntries lay_out_for_slurm(const Graph& graph, const SlurmStyle& style, Strings& warnings) {
  if (graph.cluster.nodes().empty()) throw InvalidInput("there is no node to write a topology for");
  const std::vector<Clique> cliques = cliques_of(graph.cluster);
  if (style.form == SlurmForm::kBlock && cliques.empty())
    throw InvalidInput(
        "no node is in a clique, so there are no blocks to write; Slurm refuses a file without any");
  const std::vector<SlurmEntry> blocks = lay_out_blocks(graph, cliques, style, warnings);

  SlurmEntries entries;
  if (style.form != SlurmForm::kBlock)
    entries.switches =
        TreeLayout(graph, blocks).lay_out(tree_of(graph.cluster, style.cliques_as_leaves), style.one_root);
  Strings blockless;
  Strings overlong;
  for (const Node& node : graph.cluster.nodes()) {
    if (node.clique.empty()) blockless.push_back(node.name);
    if (ends_in_long_number(node.name)) overlong.push_back(node.name);
  }
  if (style.form != SlurmForm::kTree && !cliques.empty()) {
    entries.blocks = blocks;
    entries.block_sizes = block_sizes_for(graph, cliques, style, warnings);
    if (!blockless.empty())
      warnings.push_back("in no clique, and so in no block: " + brief_hostlist(blockless));
  }
  if (!overlong.empty())
    warnings.push_back("Slurm may misread node names that end in more than 18 digits: " +
                       brief_hostlist(overlong));
  return entries;
}

}  // namespace muster::topology
