#include "model/catalog/fabric.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "model/cluster/labels.h"

namespace muster {

Fabric detect_fabric(const std::vector<FabricRule>& rules, const std::vector<const Node*>& nodes) {
  std::map<std::string, size_t> advertisers;
  for (const Node* node : nodes) {
    for (const auto& [name, count] : node->resources) advertisers[name] += count > 0 ? 1 : 0;
  }
  const auto enough = [&](size_t count) { return count > 0 && count * 2 >= nodes.size(); };
  for (const FabricRule& rule : rules) {
    Fabric fabric{.name = rule.fabric, .request_all = rule.request_all};
    for (const auto& [name, count] : advertisers) {
      if (enough(count) && fnmatch(rule.resource.c_str(), name.c_str(), 0) == 0)
        fabric.resources.push_back(name);
    }
    if (!rule.resource.empty() && fabric.resources.empty()) continue;
    const auto meets = [&](const Node* node) {
      const std::string* type = node->label("node.kubernetes.io/instance-type");
      return (rule.platform.empty() || rule.platform == platform_of(*node)) &&
             (rule.instance_type.empty() || (type != nullptr && *type == rule.instance_type));
    };
    if (enough(std::ranges::count_if(nodes, meets))) return fabric;
  }
  return {};
}

}  // namespace muster
