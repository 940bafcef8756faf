#include "model/cluster/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/cluster/labels.h"

namespace muster {
namespace {

constexpr const char* kCordonTaint = "node.kubernetes.io/unschedulable";

bool is_unknown(const Node& node, const std::string& label) {
  return node.gpu_labels_unknown && label.starts_with("nvidia.com/gpu.") && !node.labels.contains(label);
}

bool has_taint(const Node& node, const Taint& wanted) {
  const auto matches = [&](const Taint& taint) {
    return taint.key == wanted.key && (wanted.value.empty() || wanted.value == taint.value) &&
           (wanted.effect.empty() || wanted.effect == taint.effect);
  };
  // Sources other than Node objects show a cordon but not its taint.
  return std::ranges::any_of(node.taints, matches) ||
         (node.cordoned && matches({kCordonTaint, "", "NoSchedule"}));
}

}  // namespace

std::vector<const Node*> select_nodes(const Cluster& cluster, const Target& target) {
  const std::set<std::string_view> names(target.node_names.begin(), target.node_names.end());
  std::vector<const Node*> selected;
  for (const Node& node : cluster.nodes()) {
    const auto labelled = [&](const auto& wanted) {
      const std::string* value = node.label(wanted.first);
      return value != nullptr ? *value == wanted.second : is_unknown(node, wanted.first);
    };
    if ((names.empty() || names.contains(node.name)) && std::ranges::all_of(target.node_selector, labelled) &&
        std::ranges::all_of(target.match_expressions,
                            [&](const auto& expression) {
                              return is_unknown(node, expression.key) || expression.holds(node.labels);
                            }) &&
        std::ranges::all_of(target.taint_selectors,
                            [&](const Taint& taint) { return has_taint(node, taint); })) {
      selected.push_back(&node);
    }
  }
  return selected;
}

bool targets_cordoned_nodes(const Target& target) {
  return std::ranges::find(target.taint_selectors, kCordonTaint, &Taint::key) != target.taint_selectors.end();
}

std::string explain_empty_target(const Cluster& cluster, const Target& target) {
  Strings parts;
  const auto count = [&](const std::string& what, const Target& part) {
    parts.push_back(fmt::format("{} matches {}", what, select_nodes(cluster, part).size()));
  };
  for (const auto& [key, value] : target.node_selector)
    count(fmt::format("{}={}", key, value), {.node_selector = {{key, value}}});
  for (const LabelExpression& expression : target.match_expressions)
    count(expression.key + " " + expression.op, {.match_expressions = {expression}});
  if (!target.node_names.empty()) count("nodeNames", {.node_names = target.node_names});
  for (const Taint& taint : target.taint_selectors)
    count("the taint " + taint.key, {.taint_selectors = {taint}});
  return fmt::format("the target matches none of {}: {}", count_of(cluster.nodes().size(), "node"),
                     join(parts, "; "));
}

bool LabelExpression::holds(const Labels& labels) const {
  const auto found = labels.find(key);
  const bool present = found != labels.end();
  if (op == "In" || op == "NotIn") return (present && contains(values, found->second)) == (op == "In");
  if (op == "Exists" || op == "DoesNotExist") return present == (op == "Exists");
  const auto value = present ? parse_int(found->second) : std::nullopt;
  const auto bound = values.size() == 1 ? parse_int(values[0]) : std::nullopt;
  return value && bound && (op == "Gt" ? *value > *bound : *value < *bound);
}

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
