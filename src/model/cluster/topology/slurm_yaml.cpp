#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "model/cluster/topology/slurm_entries.h"
#include "model/cluster/topology/slurm_readers.h"

namespace muster::topology {
namespace {

class YamlReader {
 public:
  explicit YamlReader(std::string_view source) : source_(source) {}

  SlurmEntries read(const Doc& document) {
    std::vector<const Doc*> topologies;
    std::set<std::string> names;
    for (const Doc& one : document.items()) {
      check_topology(one);
      if (!names.insert(one["topology"].text()).second)
        refuse(one, fmt::format("the topology '{}' is defined twice", one["topology"].text()));
      topologies.push_back(&one);
    }
    std::ranges::stable_partition(topologies,
                                  [](const Doc* one) { return (*one)["cluster_default"].boolean(); });
    for (const Doc* one : topologies) {
      if (one->has("tree")) add_tree((*one)["tree"]);
      if (one->has("block")) add_blocks((*one)["block"]);
      for (const Doc& ring : (*one)["ring"]["rings"].items()) add_unplaced(ring);
      for (const Doc& torus : (*one)["torus3d"]["toruses"].items()) {
        add_unplaced(torus);
        for (const Doc& region : torus["regions"].items()) add_unplaced(region);
      }
    }
    return std::move(entries_);
  }

 private:
  [[noreturn]] void refuse(const Doc& at, std::string_view cause) const {
    throw InvalidInput("{}: {}", place(source_, at.line()), cause);
  }

  void check_keys(const Doc& map, const Strings& valid) const {
    if (!map.is_object())
      refuse(map, fmt::format("expected a map of {}, found {}", join(valid, ", "), map.type_name()));
    for (const auto& [key, value] : map.members()) {
      if (!contains(valid, key)) refuse(value, fmt::format("unknown key '{}'; {}", key, suggest(key, valid)));
    }
  }

  void check_topology(const Doc& one) const {
    const Strings kinds = {"tree", "block", "flat", "ring", "torus3d"};
    Strings valid = {"topology", "cluster_default", "enable_one_node_select"};
    valid.insert(valid.end(), kinds.begin(), kinds.end());
    check_keys(one, valid);
    if (one["topology"].text().empty()) refuse(one, "the topology has no name");
    if (std::ranges::count_if(kinds, [&](const std::string& kind) { return one.has(kind); }) != 1)
      refuse(one, "a topology has exactly one of " + join(kinds, ", "));
  }

  const Doc::Array& list_in(const Doc& map, const char* key) const {
    if (!map[key].is_array())
      refuse(map.has(key) ? map[key] : map, fmt::format("expected a list of {}", key));
    return map[key].items();
  }

  /// A scalar, or a list of them joined by commas.
  std::string comma_list(const Doc& value) const {
    if (value.is_object()) refuse(value, "expected a host list, found a map");
    if (!value.is_array()) return value.text();
    const Strings items = each_of(value.items(), [&](const Doc& item) { return comma_list(item); });
    return join(items, ",");
  }

  SlurmEntry entry_of(const Doc& map, const char* name_key) const {
    return {map[name_key].text(), comma_list(map["nodes"]), comma_list(map["children"]), "", map.line()};
  }

  void add_unplaced(const Doc& map) { entries_.others.push_back(entry_of(map, "name")); }

  void add_tree(const Doc& tree) {
    check_keys(tree, {"switches"});
    auto& list = entries_.switches.empty() ? entries_.switches : entries_.others;
    for (const Doc& one : list_in(tree, "switches")) {
      check_keys(one, {"switch", "children", "nodes"});
      list.push_back(entry_of(one, "switch"));
    }
  }

  void add_blocks(const Doc& blocks) {
    check_keys(blocks, {"block_sizes", "blocks"});
    const bool first = entries_.blocks.empty();
    for (const Doc& one : list_in(blocks, "blocks")) {
      check_keys(one, {"block", "nodes"});
      (first ? entries_.blocks : entries_.others).push_back(entry_of(one, "block"));
    }
    const std::string listed = comma_list(blocks["block_sizes"]);
    try {
      const std::vector<int64_t> sizes = listed.empty() ? std::vector<int64_t>() : parse_block_sizes(listed);
      if (first) entries_.block_sizes = sizes;
    } catch (const InvalidInput& error) {
      refuse(blocks["block_sizes"], error.what());
    }
  }

  std::string_view source_;
  SlurmEntries entries_;
};

}  // namespace

bool is_slurm_yaml(const Doc& document) {
  return std::ranges::any_of(document.items(), [](const Doc& item) { return item.has("topology"); });
}

Graph read_slurm_yaml(const Doc& document, std::string_view text, std::string_view source) {
  SlurmEntries entries = YamlReader(source).read(document);
  read_meanings(text, entries);
  Graph graph = graph_of(entries, source);
  if (!entries.others.empty()) {
    graph.warnings.push_back(
        fmt::format("{}: only one tree and one set of blocks place nodes; this topology just adds its nodes",
                    place(source, entries.others[0].line)));
  }
  return graph;
}

}  // namespace muster::topology
