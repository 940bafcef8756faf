#include "model/cluster/topology/slurm_entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/doc/parse.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/fold.h"

namespace muster::topology {
namespace {

class EntryReader {
 public:
  EntryReader(const SlurmEntries& entries, std::string_view source) : entries_(entries), source_(source) {}

  Graph read() {
    check_names(entries_.switches, "switch");
    check_names(entries_.blocks, "block");
    for (const SlurmEntry& entry : entries_.switches) numbers_.emplace(entry.name, numbers_.size());
    for (const SlurmEntry& entry : entries_.switches) add_switch(entry);
    for (const SlurmEntry& entry : entries_.blocks) add_block(entry);
    for (const SlurmEntry& entry : entries_.others) nodes_of(entry);
    for (size_t i = 0; i < graph_.switches.size(); ++i) find_tier(i, 0);

    graph_.cluster = cluster_of({names_.begin(), names_.end()});
    fold_into_tree(graph_);
    warn_of_second_leaves();
    std::set<std::string_view> made_up;
    for (const SlurmEntry& entry : entries_.switches) {
      if (is_clique_name(entry.meaning)) made_up.insert(entry.name);
    }
    for (const std::string& name : names_) {
      Node& node = *graph_.cluster.find(name);
      if (const auto clique = cliques_.find(name); clique != cliques_.end()) node.clique = clique->second;
      if (!node.switches.empty() && node.switches[0] == kNoTopologySwitch) node.switches.clear();
      if (!node.switches.empty() && made_up.contains(node.switches[0]))
        node.switches.erase(node.switches.begin());
    }
    graph_.block_sizes = entries_.block_sizes;
    return std::move(graph_);
  }

 private:
  [[noreturn]] void refuse(const SlurmEntry& entry, std::string_view cause) const {
    throw InvalidInput("{}: {}", place(source_, entry.line), cause);
  }

  /// Leaves with the same nodes are one in the tree, as the rails of a rack are. Otherwise a node has only
  /// one.
  void warn_of_second_leaves() {
    std::map<std::pair<std::string, std::string>, Strings> strays;
    std::map<std::string_view, std::string_view> groups;
    for (const Switch& one : graph_.switches) groups[one.name] = one.group;
    for (const Link& link : graph_.links) {
      const Node* node = link.lower.on_switch() ? nullptr : graph_.cluster.find(link.lower.owner);
      if (node != nullptr && !node->switches.empty() && groups[link.upper.owner] != node->switches[0])
        strays[{node->switches[0], link.upper.owner}].push_back(node->name);
    }
    for (const auto& [leaves, nodes] : strays) {
      graph_.warnings.push_back(fmt::format("{}: {} is also listed under {}, but counts only under {}",
                                            source_, brief_hostlist(nodes), leaves.second, leaves.first));
    }
  }

  void check_names(const std::vector<SlurmEntry>& entries, std::string_view kind) const {
    std::map<std::string_view, int> lines;
    for (const SlurmEntry& entry : entries) {
      if (entry.name.empty()) refuse(entry, fmt::format("the {} has no name", kind));
      if (const auto [first, is_new] = lines.try_emplace(entry.name, entry.line); !is_new) {
        refuse(entry,
               fmt::format("the {} '{}' is already defined on line {}", kind, entry.name, first->second));
      }
    }
  }

  Strings expand(const SlurmEntry& entry, const std::string& list, bool of_nodes) {
    try {
      Strings names = expand_hostlist(list);
      if (of_nodes) std::ranges::for_each(names, check_node_name);
      expanded_ += names.size();
      // A node may stand in a tree and in a block.
      if (expanded_ > 2 * kMaxHostlistNames)
        throw InvalidInput("the file's host lists hold more than {} names", 2 * kMaxHostlistNames);
      return names;
    } catch (const InvalidInput& error) {
      refuse(entry, error.what());
    }
  }

  Strings nodes_of(const SlurmEntry& entry) {
    Strings nodes = expand(entry, entry.nodes, true);
    names_.insert(nodes.begin(), nodes.end());
    if (names_.size() > kMaxHostlistNames)
      refuse(entry, fmt::format("more than {} nodes", kMaxHostlistNames));
    return nodes;
  }

  void add_switch(const SlurmEntry& entry) {
    if (entry.name.size() > kLongestSlurmName)
      refuse(entry, fmt::format("a switch's name may have at most {} characters", kLongestSlurmName));
    if (!entry.nodes.empty() && !entry.children.empty())
      refuse(entry, fmt::format("the switch '{}' has both nodes and switches below it", entry.name));
    graph_.switches.push_back({.name = entry.name, .id = entry.meaning});
    const Port own{Port::Kind::kSwitch, entry.name};
    const bool is_clique = is_clique_name(entry.meaning) && !has_zero_uuid(entry.meaning);
    for (const std::string& node : nodes_of(entry)) {
      graph_.links.push_back({{Port::Kind::kNode, node}, own});
      if (is_clique) cliques_.emplace(node, entry.meaning);
    }
    std::vector<size_t>& children = children_.emplace_back();
    for (const std::string& child : expand(entry, entry.children, false)) {
      if (!numbers_.contains(child))
        refuse(entry,
               fmt::format("the switch '{}' has the child '{}', which is not defined", entry.name, child));
      children.push_back(numbers_.at(child));
      graph_.links.push_back({{Port::Kind::kSwitch, child}, own});
    }
  }

  void add_block(const SlurmEntry& entry) {
    const Strings nodes = nodes_of(entry);
    std::string clique = entry.meaning.empty() ? entry.name : entry.meaning;
    if (nodes.empty() || has_zero_uuid(clique)) clique.clear();
    Strings taken;
    for (const std::string& node : nodes) {
      if (cliques_.try_emplace(node, clique).first->second != clique) taken.push_back(node);
    }
    if (!taken.empty()) {
      graph_.warnings.push_back(fmt::format("{}: {} already had a block, which counts",
                                            place(source_, entry.line), brief_hostlist(taken)));
    }
    graph_.blocks.push_back({entry.name, clique});
  }

  int find_tier(size_t index, int depth) {
    constexpr int kBeingFound = -2;
    const SlurmEntry& entry = entries_.switches[index];
    int& tier = graph_.switches[index].tier;
    if (tier == kBeingFound) refuse(entry, fmt::format("the switch '{}' is below itself", entry.name));
    if (tier >= 0) return tier;
    tier = kBeingFound;
    int height = 0;
    for (const size_t child : children_[index])
      height = std::max(height, depth < kMaxTiers ? find_tier(child, depth + 1) + 1 : kMaxTiers);
    if (height >= kMaxTiers) refuse(entry, fmt::format("the tree has more than {} tiers", kMaxTiers));
    return tier = height;
  }

  const SlurmEntries& entries_;
  std::string_view source_;
  Graph graph_{.basis = Basis::kSlurm};
  std::map<std::string, size_t> numbers_;
  std::vector<std::vector<size_t>> children_;
  std::set<std::string> names_;
  std::map<std::string, std::string> cliques_;
  size_t expanded_ = 0;
};

}  // namespace

std::vector<int64_t> parse_block_sizes(std::string_view text) {
  std::vector<int64_t> sizes;
  for (const std::string_view word : split(text, ',')) {
    const int64_t size = parse_int(trim(word)).value_or(0);
    if (size < 1 || size > std::numeric_limits<int32_t>::max())
      throw InvalidInput("the block size '{}' is not a number of nodes", word);
    if (!sizes.empty() && (size <= sizes.back() || size % sizes.back() != 0 ||
                           !std::has_single_bit(static_cast<uint64_t>(size / sizes.back())))) {
      throw InvalidInput("the block size {} is not {} times 2, 4, 8 or a higher power of two", size,
                         sizes.back());
    }
    sizes.push_back(size);
  }
  return sizes;
}

void read_meanings(std::string_view text, SlurmEntries& entries) {
  std::map<std::string_view, std::string_view> meanings;
  for (const std::string_view whole : split(text, '\n')) {
    const std::string_view line = trim(whole);
    const size_t equals = line.find('=');
    if (line.starts_with('#') && equals != std::string_view::npos && split_words(line.substr(1)).size() == 1)
      meanings[trim(line.substr(1, equals - 1))] = line.substr(equals + 1);
  }
  for (auto* list : {&entries.switches, &entries.blocks}) {
    for (SlurmEntry& entry : *list) {
      if (const auto found = meanings.find(entry.name); found != meanings.end())
        entry.meaning = found->second;
    }
  }
}

Graph graph_of(const SlurmEntries& entries, std::string_view source) {
  return EntryReader(entries, source).read();
}

}  // namespace muster::topology
