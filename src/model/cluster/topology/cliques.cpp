#include "model/cluster/topology/cliques.h"

#include <fmt/core.h>

#include <map>

#include "base/hostlist.h"
#include "logs/node/gpu_snapshot.h"
#include "model/cluster/labels.h"

namespace muster::topology {
namespace {

constexpr size_t kUuidLength = 36;

/// By node, then by one of the GPU's fields, the GPUs' names.
using GpusByValue = std::map<std::string, std::map<std::string, Strings>>;

GpusByValue gpus_by_clique(const Graph& graph) {
  GpusByValue nodes;
  for (const Gpu& gpu : graph.gpus) {
    // A GPU that cannot be read now may still have the clique that it last had.
    if (gpu.fabric != "unknown" || !gpu.clique.empty()) nodes[gpu.node][gpu.clique].push_back(gpu.device);
  }
  return nodes;
}

}  // namespace

std::string clique_name(std::string_view cluster_uuid, int64_t clique_id) {
  if (clique_id <= 0 || is_zero_uuid(cluster_uuid)) return "";
  return fmt::format("{}.{}", to_lower(cluster_uuid), clique_id);
}

std::string clique_name(std::string_view joined) {
  if (!is_clique_name(joined)) return std::string(joined);
  return clique_name(joined.substr(0, kUuidLength), parse_int(joined.substr(kUuidLength + 1)).value_or(0));
}

bool is_clique_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdefABCDEF-") == kUuidLength && name[kUuidLength] == '.' &&
         parse_int(name.substr(kUuidLength + 1)) >= 0;
}

bool has_zero_uuid(std::string_view name) {
  return name.size() >= kUuidLength && is_zero_uuid(name.substr(0, kUuidLength));
}

void derive_cliques(Graph& graph) {
  for (const auto& [name, cliques] : gpus_by_clique(graph)) {
    Node* node = graph.cluster.find(name);
    if (node == nullptr) continue;
    set_clique(*node, cliques.size() == 1 ? cliques.begin()->first : "");
  }
}

Graph graph_of_gpus(std::vector<Gpu> gpus) {
  Strings names = each_of(gpus, &Gpu::node);
  Graph graph{.basis = Basis::kGpus, .cluster = cluster_of(std::move(names))};
  graph.gpus = std::move(gpus);
  derive_cliques(graph);
  return graph;
}

std::set<std::string> unread_nodes(const Graph& graph) {
  const GpusByValue readable = gpus_by_clique(graph);
  std::set<std::string> nodes;
  for (const Gpu& gpu : graph.gpus) {
    const Node* node = graph.cluster.find(gpu.node);
    if (node != nullptr && node->clique.empty() && !readable.contains(gpu.node)) nodes.insert(gpu.node);
  }
  return nodes;
}

std::vector<Flaw> check_cliques(const Graph& graph) {
  std::vector<Flaw> flaws;
  for (const auto& [node, cliques] : gpus_by_clique(graph)) {
    if (cliques.size() == 1) continue;
    Strings parts;
    for (const auto& [clique, gpus] : cliques)
      parts.push_back(fmt::format("{} in {}", compress_hostlist(gpus), clique.empty() ? "none" : clique));
    flaws.push_back({"node", node, "CliquesDisagree",
                     "its GPUs disagree about their clique, so it is in none: " + join(parts, "; ")});
  }
  GpusByValue troubled;
  for (const Gpu& gpu : graph.gpus) {
    if (!gpu.problem.empty()) troubled[gpu.node][gpu.problem].push_back(gpu.device);
  }
  for (const auto& [node, problems] : troubled) {
    for (const auto& [problem, gpus] : problems)
      flaws.push_back({"node", node, "FabricUnhealthy", compress_hostlist(gpus) + ": " + problem});
  }
  return flaws;
}

}  // namespace muster::topology
