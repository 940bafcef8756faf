#include "model/cluster/stand_ins.h"

#include <fmt/core.h>

#include "model/cluster/labels.h"

namespace muster {

std::vector<Node> stand_in_nodes(const Target& target, size_t count, const std::string& gpu_model,
                                 const std::string& platform) {
  Node pattern{.labels = target.node_selector, .taints = target.taint_selectors};
  for (const LabelExpression& expression : target.match_expressions) {
    if (expression.op == "In") pattern.labels.try_emplace(expression.key, expression.values.at(0));
    if (expression.op == "Exists") pattern.labels.try_emplace(expression.key, "example");
  }
  pattern.labels.try_emplace(kGpuPresentLabel, "true");
  pattern.labels.try_emplace(kGpuProductLabel,
                             gpu_model.empty() ? "NVIDIA-H100-80GB-HBM3" : gpu_product_label(gpu_model));
  if (!platform.empty()) place_on_platform(pattern, platform);

  std::vector<Node> nodes(target.node_names.empty() ? count : target.node_names.size(), pattern);
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].name = target.node_names.empty() ? fmt::format("example-{}", i + 1) : target.node_names[i];
    nodes[i].labels.try_emplace(kCliqueLabel, fmt::format("example-rack.{}", 1 + 2 * i / nodes.size()));
    interpret_labels(nodes[i]);
  }
  return nodes;
}

}  // namespace muster
