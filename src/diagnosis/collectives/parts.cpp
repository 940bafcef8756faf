#include "diagnosis/collectives/parts.h"

#include <cmath>

#include "base/random.h"

namespace muster::diagnosis {

std::vector<Part> list_parts(std::span<const Sample> samples, const Layout& layout,
                             const Assumptions& given) {
  std::vector<Part> parts;
  const auto add = [&](PartKind kind, size_t count) {
    const size_t first = parts.size();
    for (size_t i = 0; i < count; ++i) parts.push_back({kind, static_cast<int>(i)});
    return first;
  };
  add(PartKind::kNode, layout.names.size());
  const size_t uplinks = add(PartKind::kUplink, layout.switches.size());
  const size_t leaves = add(PartKind::kLeaf, layout.switches.size());
  const size_t cliques = add(PartKind::kClique, layout.cliques.size());
  const size_t setups = add(PartKind::kSetup, 2);
  const size_t gpus =
      add(PartKind::kGpu, std::ranges::any_of(samples, &Sample::computes) ? layout.names.size() : 0);
  const size_t congestions = add(PartKind::kCongestion, layout.switches.size());
  for (size_t i = 0; i < leaves; ++i) {
    const std::string& name = i < uplinks ? layout.names[i] : layout.switches[i - uplinks].name;
    if (given.past_convictions.contains(name)) parts[i].weight = kModel.relapse;
  }

  for (int i = 0; i < std::ssize(samples); ++i) {
    const Sample& sample = samples[i];
    const auto expose = [&](size_t part, int stress) {
      std::vector<Exposure>& exposures = parts[part].exposures;
      if (exposures.empty() || exposures.back().sample != i)
        exposures.push_back({i, stress, only(sample.shape.path)});
    };
    if (sample.computes) {
      expose(gpus + sample.nodes[0], 1);
      continue;
    }
    for (const int node : sample.named.empty() ? sample.nodes : sample.named) expose(node, sample.size());
    for (const int setup : {kDesign, kSoftware})
      parts[setups + setup].exposures.push_back(
          {i, sample.size(), at_tiers(only(sample.shape.path), sample.shape.tiers)});
    if (!sample.named.empty()) continue;
    for (const auto& [over, flows] : sample.crossings) {
      if (const int uplink = layout.switches[over].uplink; uplink >= 0) expose(uplinks + uplink, flows);
      if (sample.load_is_bound && flows > layout.switches[over].quiet_flows())
        expose(congestions + over, flows);
    }
    // What all nodes share is the set-up.
    if (sample.shape.path == Path::kNvlink && layout.cliques.size() > 1)
      expose(cliques + layout.clique_of[sample.nodes[0]], 1);
    if ((only(sample.shape.path) & kThroughNics) == 0) continue;
    for (const int node : sample.nodes) {
      // Behind a leaf with few nodes, its fault could never be told from theirs.
      const int below = layout.rack_of(node).size();
      if (!layout.above[node].empty() && below > 2 && below < layout.size())
        expose(leaves + layout.above[node][0], 1);
    }
  }
  return parts;
}

std::vector<Part> list_pairs(std::span<const Sample> samples, const Likelihood& likelihood,
                             std::span<const int> unexplained_runs, const Layout& layout) {
  constexpr size_t kMostNodes = 1200;
  constexpr size_t kMostPairs = 3000;
  std::vector<int> counts(layout.size());
  std::vector<bool> is_unexplained(samples.size());
  for (const int i : unexplained_runs) {
    is_unexplained[i] = true;
    for (const int node : samples[i].nodes) ++counts[node];
  }
  // Some of them may be hiccups.
  const int needed = std::max(2, (2 * std::ranges::max(counts) + 1) / 3);
  Nodes nodes;
  for (int node = 0; node < layout.size(); ++node) {
    if (counts[node] >= needed) nodes.push_back(node);
  }
  if (nodes.size() < 2) return {};
  Random random(samples.size(), "pairs");
  random.shuffle(nodes);
  const double node_weight = std::max(1.0, static_cast<double>(nodes.size()) / kMostNodes);
  nodes.resize(std::min(nodes.size(), kMostNodes));

  std::vector<std::vector<int>> by_round(layout.size());
  for (const int node : nodes) by_round[node].assign(samples.back().round + 1, -1);
  for (int i = 0; i < std::ssize(samples); ++i) {
    for (const int node : samples[i].nodes) {
      if (!by_round[node].empty()) by_round[node][samples[i].round] = i;
    }
  }
  const auto shared_runs = [&](int a, int b, auto&& visit) {
    for (size_t round = 0; round < by_round[a].size(); ++round) {
      if (by_round[a][round] >= 0 && by_round[a][round] == by_round[b][round]) visit(by_round[a][round]);
    }
  };
  std::vector<std::pair<int, int>> found;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      int together = 0;
      bool cleared = false;
      shared_runs(nodes[i], nodes[j], [&](int sample) {
        together += is_unexplained[sample] ? 1 : 0;
        cleared = cleared || !likelihood.anomalous(sample);
      });
      if (together >= needed && !cleared) found.emplace_back(std::minmax(nodes[i], nodes[j]));
    }
  }
  random.shuffle(found);
  const double weight =
      node_weight * node_weight * std::max(1.0, static_cast<double>(found.size()) / kMostPairs);
  found.resize(std::min(found.size(), kMostPairs));
  std::vector<Part> pairs;
  for (const auto& [a, b] : found) {
    Part& pair = pairs.emplace_back(Part{PartKind::kPair, a, b, weight});
    shared_runs(a, b, [&](int sample) {
      pair.exposures.push_back({sample, 1, only(samples[sample].shape.path)});
    });
  }
  return pairs;
}

}  // namespace muster::diagnosis
