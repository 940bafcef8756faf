#include "cluster/topology/label_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "base/shell_words.h"
#include "cluster/label_generations.h"
#include "cluster/topology/cliques.h"
#include "measure/lines/scan.h"

namespace muster::topology {

std::string label_value(std::string_view text) {
  const auto is_alphanumeric = [](char c) { return scan::is_letter(c) || scan::is_digit(c); };
  const bool valid = text.empty() || (text.size() <= 63 && std::ranges::all_of(text, scan::is_host_char) &&
                                      is_alphanumeric(text.front()) && is_alphanumeric(text.back()));
  return valid ? std::string(text) : fmt::format("x{:x}", stable_hash(text));
}

Labels topology_labels(const Node& node) {
  Labels labels;
  if (!node.clique.empty()) labels[kDomainLabel] = label_value(node.clique);
  if (is_clique_name(node.clique)) labels[kCliqueLabel] = label_value(node.clique);
  for (size_t tier = 0; tier < node.switches.size(); ++tier)
    labels[kTierLabelPrefix + std::to_string(tier)] = label_value(node.switches[tier]);
  return labels;
}

std::string label_commands(const Cluster& cluster) {
  std::map<Labels, Strings> nodes_by_labels;
  for (const Node& node : cluster.nodes()) nodes_by_labels[topology_labels(node)].push_back(node.name);
  nodes_by_labels.erase(Labels());
  std::string text;
  for (const auto& [labels, nodes] : nodes_by_labels) {
    Strings words = {"kubectl", "label", "--overwrite", "node"};
    words.insert(words.end(), nodes.begin(), nodes.end());
    for (const auto& [key, value] : labels) words.push_back(fmt::format("{}={}", key, value));
    text += shell_quote(words) + "\n";
  }
  return text;
}

}  // namespace muster::topology
