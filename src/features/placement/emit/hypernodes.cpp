#include "features/placement/emit/hypernodes.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "features/placement/emit/nest.h"

namespace muster::placement {

std::vector<Doc> hypernodes(const Cluster& cluster, const Topology& topology) {
  const std::vector<TopologyLevel> levels = scheduler_levels(topology);
  // By tier and name, the type and name of each member.
  std::map<std::pair<size_t, std::string>, std::set<std::pair<std::string, std::string>>> members;
  // A HyperNode has one parent, so a value that lies under two gets a second name. By parent and plain name.
  std::map<std::pair<std::string, std::string>, std::string> names;
  std::set<std::string> taken;
  for (const Node& node : cluster.nodes()) {
    std::pair<size_t, std::string> parent;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      const std::string* value =
          levels[depth].key == kHostnameLabel ? &node.name : level_value(node, levels[depth].key);
      if (value == nullptr) continue;
      const std::string plain = levels[depth].domain + "-" + *value;
      std::string& name = names[{parent.second, plain}];
      for (int copy = 1; name.empty(); ++copy) {
        const std::string candidate = nest_name(copy == 1 ? plain : fmt::format("{}-{}", plain, copy));
        if (taken.insert(candidate).second) name = candidate;
      }
      if (parent.first > 0) members[parent].emplace("HyperNode", name);
      parent = {levels.size() - depth, name};
    }
    if (parent.first > 0) members[parent].emplace("Node", node.name);
  }
  std::vector<Doc> objects;
  for (const auto& [place, own] : members) {
    Doc list = Doc::array();
    for (const auto& [type, name] : own)
      list.push(Doc::object(
          {{"type", type}, {"selector", Doc::object({{"exactMatch", Doc::object({{"name", name}})}})}}));
    const Doc spec = Doc::object({{"tier", place.first},
                                  {"tierName", levels[levels.size() - place.first].domain},
                                  {"members", std::move(list)}});
    objects.push_back(Doc::object({{"apiVersion", "topology.volcano.sh/v1alpha1"},
                                   {"kind", "HyperNode"},
                                   {"metadata", Doc::object({{"name", place.second}})},
                                   {"spec", spec}}));
  }
  return objects;
}

}  // namespace muster::placement
