#include "model/cluster/topology/label_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "base/shell_words.h"
#include "logs/lines/scan.h"
#include "model/cluster/labels.h"
#include "model/cluster/topology/cliques.h"

namespace muster::topology {
namespace {

/// As many as a label's value holds.
Doc gpus_label(const Strings& gpus) {
  constexpr size_t kLongestValue = 63;
  std::string value = join(gpus, ".");
  if (value.size() > kLongestValue) value.resize(std::min(value.rfind('.', kLongestValue), kLongestValue));
  return value.empty() ? Doc() : Doc(value);
}

}  // namespace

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

std::map<std::string, Doc> wanted_labels(const Graph& graph) {
  const std::set<std::string> unread = unread_nodes(graph);
  std::map<std::string, Strings> degraded;
  for (const Gpu& gpu : graph.gpus) {
    if (gpu.fabric != "unknown") degraded.try_emplace(gpu.node);
    if (!gpu.problem.empty()) degraded[gpu.node].push_back(gpu.device);
  }
  std::map<std::string, Doc> wanted;
  for (const Node& node : graph.cluster.nodes()) {
    Doc& labels = wanted[node.name] = Doc::object();
    if (degraded.contains(node.name)) {
      labels.set(kFabricHealthLabel, degraded[node.name].empty() ? Doc() : Doc(kFabricDegraded));
      labels.set(kDegradedGpusLabel, gpus_label(degraded[node.name]));
    }
    if (degraded.contains(node.name) && !unread.contains(node.name)) {
      labels.set(kCliqueLabel, {});
      labels.set(kDomainLabel, {});
    }
    for (size_t tier = node.switches.size(); tier > 0 && tier < kMaxTiers; ++tier)
      labels.set(kTierLabelPrefix + std::to_string(tier), {});
    for (const auto& [key, value] : topology_labels(node)) labels.set(key, value);
  }
  return wanted;
}

std::string label_commands(const Graph& graph) {
  const std::map<std::string, Doc> wanted = wanted_labels(graph);
  std::map<Strings, Strings> nodes_by_changes;
  for (const Node& node : graph.cluster.nodes()) {
    Strings changes;
    for (const auto& [key, value] : wanted.at(node.name).members()) {
      if (!value.is_null()) changes.push_back(fmt::format("{}={}", key, value.text()));
      if (value.is_null() && !key.starts_with(kTierLabelPrefix)) changes.push_back(key + "-");
    }
    std::ranges::sort(changes);
    if (!changes.empty()) nodes_by_changes[changes].push_back(node.name);
  }
  std::string text;
  for (const auto& [changes, nodes] : nodes_by_changes) {
    Strings words = {"kubectl", "label", "--overwrite", "node"};
    words.insert(words.end(), nodes.begin(), nodes.end());
    words.insert(words.end(), changes.begin(), changes.end());
    text += shell_quote(words) + "\n";
  }
  return text;
}

}  // namespace muster::topology
