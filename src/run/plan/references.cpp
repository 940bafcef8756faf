#include "run/plan/references.h"

#include <fmt/core.h>

#include <algorithm>

#include "logs/metrics.h"

namespace muster {
namespace {

/// The share of a link's rate that is left for data.
constexpr double kLinkEfficiency = 0.85;
constexpr const char* kOwnLinks = "the nodes' own links";

/// The best node shows how they are built.
std::optional<double> best_rate(const AlikeNodes& alike, std::optional<double> Node::*rate) {
  std::optional<double> best;
  for (const Node* node : alike.nodes) best = std::max(best, node->*rate);
  return best;
}

/// Published figures are for a NIC to each GPU. A count of 1 often stands for all of a node's NICs.
void allow_for_fewer_nics(const AlikeNodes& alike, const Fabric& fabric,
                          std::vector<PublishedFigure>& figures) {
  if (fabric.request_all || fabric.resources.size() != 1) return;
  int64_t nics = 0;
  for (const Node* node : alike.nodes) {
    if (const auto found = node->resources.find(fabric.resources[0]); found != node->resources.end())
      nics = std::max(nics, found->second);
  }
  for (PublishedFigure& figure : figures) {
    if (figure.path != DataPath::kNetwork || nics < 2 || nics >= alike.gpus) continue;
    figure.value *= static_cast<double>(nics) / alike.gpus;
    figure.system += fmt::format(", scaled to {} NICs", nics);
  }
}

void add_network_rate(const Doc& definition, const AlikeNodes& alike, std::vector<PublishedFigure>& figures) {
  const std::optional<double> rate = best_rate(alike, &Node::network_gbps);
  if (!rate) return;
  PublishedFigure figure{.path = DataPath::kNetwork,
                         .value = kLinkEfficiency * *rate,
                         .system = fmt::format("NICs of {:g} Gb/s in all", *rate * 8),
                         .source = kOwnLinks};
  const std::string collective = definition["collective"].text();
  const bool rails = std::ranges::count(definition["metrics"].items(), Doc(kRailBandwidth)) > 0;
  if (rails) figure.metric = kRailBandwidth;
  // A ring adds up all of a node's NICs. In these two, each GPU has only its share.
  if (rails || collective == "alltoall") {
    figure.value /= std::max(alike.gpus, 1);
  } else if (!contains({"all-reduce", "all-gather", "reduce-scatter"}, collective)) {
    return;
  }
  figures.push_back(std::move(figure));
}

void add_pcie_rate(const Doc& definition, const AlikeNodes& alike, std::vector<PublishedFigure>& figures) {
  const std::optional<double> rate = best_rate(alike, &Node::pcie_gbps);
  for (const Doc& metric : definition["metrics"].items()) {
    if (!rate || (metric.text() != kHostToDevice && metric.text() != kDeviceToHost)) continue;
    figures.push_back({.metric = metric.text(),
                       .value = kLinkEfficiency * *rate,
                       .system = fmt::format("a PCIe link of {:g} GB/s", *rate),
                       .source = kOwnLinks});
  }
}

}  // namespace

PublishedFigures references_for(const Catalog& catalog, const Doc& definition, const OverrideContext& context,
                                const AlikeNodes& alike, const Fabric& fabric) {
  // A CPU fills no fast link.
  if (definition["device"].text() != name_of(DeviceKind::kGpu)) return {};
  const std::string& model = alike.nodes[0]->gpu_model;
  PublishedFigures references{.figures = catalog.published(definition, context, model, alike.gpus)};
  allow_for_fewer_nics(alike, fabric, references.figures);
  add_pcie_rate(definition, alike, references.figures);

  // Without NVLink between a node's GPUs, its NICs wait for PCIe. Only nodes that have it are published.
  const Doc all_reduce = Doc::object({{"collective", "all-reduce"}});
  if (alike.gpus == 1 || !catalog.published(all_reduce, context, model, alike.gpus).empty())
    add_network_rate(definition, alike, references.figures);

  for (const Node* node : alike.nodes) {
    if (!references.figures.empty() && !node->clique.empty()) references.cliques[node->name] = node->clique;
  }
  return references;
}

}  // namespace muster
