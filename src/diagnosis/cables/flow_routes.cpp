#include "diagnosis/cables/flow_routes.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <set>

namespace muster::diagnosis {
namespace {

/// For each step of the shortest ways up and down between two leaves, the links that can be taken.
std::vector<std::vector<PartId>> steps_between(const CableGraph& graph, int from, int to) {
  constexpr size_t kMostTiers = 4;
  std::array<std::set<int>, 2> reached = {{{from}, {to}}};
  std::array<std::vector<std::vector<PartId>>, 2> sides;
  while (std::ranges::none_of(reached[0], [&](int one) { return reached[1].contains(one); })) {
    if (sides[0].size() == kMostTiers) return {};
    for (const int side : {0, 1}) {
      std::vector<PartId>& step = sides[side].emplace_back();
      for (const int lower : std::exchange(reached[side], {})) {
        for (const int cable : graph.switches()[lower].uplinks) {
          step.push_back(side == 0 ? CableGraph::upwards(cable) : CableGraph::downwards(cable));
          reached[side].insert(graph.cables()[cable].upper);
        }
      }
    }
  }
  sides[0].insert(sides[0].end(), sides[1].rbegin(), sides[1].rend());
  return std::move(sides[0]);
}

}  // namespace

FlowRoutes::FlowRoutes(const CableGraph& graph) : graph_(graph), naming_(graph) {
  for (PartId part = 0; part < graph.size(); ++part)
    parts_.push_back(graph.is_cable(part) ? PartPrior{.twin = part ^ 1} : PartPrior{.is_switch = true});
}

bool FlowRoutes::share_leaf(int a, int b) const {
  if (graph_.leaf_of(a) >= 0 && graph_.leaf_of(b) >= 0) return graph_.leaf_of(a) == graph_.leaf_of(b);
  const std::string& rack = graph_.endpoints()[a].rack;
  return naming_.leaf_group(a) == naming_.leaf_group(b) ||
         (!rack.empty() && rack == graph_.endpoints()[b].rack);
}

PathRoute FlowRoutes::route(const Trace& trace) {
  PathRoute route{CableGraph::upwards(graph_.cable_of(trace.from)),
                  CableGraph::downwards(graph_.cable_of(trace.to)),
                  static_cast<uint32_t>(pool_.passages.size())};
  if (follow_plan(trace, route)) return route;
  follow_hops(trace);
  route.end = static_cast<uint32_t>(pool_.passages.size());
  return route;
}

bool FlowRoutes::follow_plan(const Trace& trace, PathRoute& route) {
  const int from_leaf = graph_.leaf_of(trace.from);
  const int to_leaf = graph_.leaf_of(trace.to);
  if (from_leaf < 0 || to_leaf < 0) return false;
  std::vector<Passage>& passages = pool_.passages;
  const auto is_named = [&](PartId into) {
    return !graph_.cables()[into / 2].parallel || naming_.names_ports(graph_.head_of(into));
  };
  int at = from_leaf;
  passages.push_back({graph_.part_of_switch(at)});
  for (size_t hop = 1; hop < trace.hops.size() && at != to_leaf; ++hop) {
    const PartId into = graph_.part_into(trace.hops[hop]);
    if (into == kNoPart || graph_.tail_of(into) != at || !is_named(into)) break;
    at = graph_.head_of(into);
    passages.insert(passages.end(), {{into}, {graph_.part_of_switch(at)}});
  }
  route.end = static_cast<uint32_t>(passages.size());
  if (at == to_leaf) return true;

  passages.resize(route.begin);
  Clues clues;
  for (const Ipv4 hop : trace.hops.subspan(std::min<size_t>(1, trace.hops.size()))) {
    const PartId into = graph_.part_into(hop);
    clues.push_back(into == kNoPart ? kNoPart
                    : naming_.names_ports(graph_.head_of(into))
                        ? into
                        : graph_.part_of_switch(graph_.head_of(into)));
  }
  Clues key = clues;
  key.insert(key.end(), {from_leaf, to_leaf});
  const auto [known, is_new] = spread_.try_emplace(std::move(key));
  if (is_new) {
    spread_over_plan(from_leaf, to_leaf, clues);
    // The hops contradict the plan, so they cannot say which of its ways was taken.
    if (passages.size() == route.begin) spread_over_plan(from_leaf, to_leaf, {});
    known->second = {route.begin, static_cast<uint32_t>(passages.size())};
  }
  if (known->second.first == known->second.second) return false;
  std::tie(route.begin, route.end) = known->second;
  return true;
}

/// All ways that fit the clues count alike.
void FlowRoutes::spread_over_plan(int from_leaf, int to_leaf, const Clues& clues) {
  // No number of flows could single out a link that so few of them cross.
  constexpr double kLeastChance = 1.0 / 300;
  std::vector<std::vector<PartId>> steps = steps_between(graph_, from_leaf, to_leaf);
  if (steps.empty()) return;
  for (size_t i = 0; i < std::min(steps.size(), clues.size()); ++i) {
    std::erase_if(steps[i], [&](PartId link) {
      return clues[i] != kNoPart && clues[i] != link &&
             clues[i] != graph_.part_of_switch(graph_.head_of(link));
    });
  }
  // How many ways lead to each switch after each step, and on from it.
  std::vector<absl::flat_hash_map<int, double>> before(steps.size() + 1);
  std::vector<absl::flat_hash_map<int, double>> after(steps.size() + 1);
  before.front()[from_leaf] = after.back()[to_leaf] = 1;
  for (size_t i = 0, j = steps.size(); i < steps.size(); ++i, --j) {
    for (const PartId link : steps[i]) before[i + 1][graph_.head_of(link)] += before[i][graph_.tail_of(link)];
    for (const PartId link : steps[j - 1])
      after[j - 1][graph_.tail_of(link)] += after[j][graph_.head_of(link)];
  }
  const double ways = before.back()[to_leaf];
  if (ways == 0) return;
  std::map<PartId, double> chances = {{graph_.part_of_switch(from_leaf), 1}};
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const PartId link : steps[i]) {
      const double chance = before[i][graph_.tail_of(link)] * after[i + 1][graph_.head_of(link)] / ways;
      chances[link] += chance;
      chances[graph_.part_of_switch(graph_.head_of(link))] += chance;
    }
  }
  for (const auto& [part, chance] : chances) {
    if (chance >= kLeastChance) pool_.passages.push_back({part, static_cast<float>(std::min(chance, 1.0))});
  }
}

void FlowRoutes::follow_hops(const Trace& trace) {
  // A silent hop stands for any of a leaf's links.
  constexpr float kSilentChance = 0.5F;
  const size_t length = trace.arrived ? trace.hops.size()
                        : share_leaf(trace.from, trace.to)
                            ? 1
                            : std::min(naming_.longest_path(), trace.hops.size());
  const bool by_port = naming_.answers() == HopNaming::Answers::kPorts;
  const bool by_switch = naming_.answers() == HopNaming::Answers::kSwitches;
  std::set<PartId> silent;
  for (size_t hop = 1; hop < length; ++hop) {
    const Ipv4 address = trace.hops[hop];
    // The first hop's address differs from host to host, so their leaf stands for it.
    const Ipv4 previous =
        hop == 1 ? static_cast<Ipv4>(naming_.leaf_group(trace.from)) + 1 : trace.hops[hop - 1];
    const bool upwards = 2 * hop < length;
    const int leaf = naming_.leaf_group(upwards ? trace.from : trace.to);
    if (address != 0 && (by_port || (by_switch && previous != 0))) {
      pool_.passages.push_back(
          {reveal({address, by_port ? 0 : previous}, {address, trace.hops[hop - 1], leaf, upwards})});
    } else {
      silent.insert(reveal({0, static_cast<Ipv4>(2 * leaf + (upwards ? 0 : 1))},
                           {.endpoint = leaf, .upwards = upwards}));
    }
  }
  for (const PartId part : silent) pool_.passages.push_back({part, kSilentChance});
}

PartId FlowRoutes::reveal(std::pair<Ipv4, Ipv4> key, const Revealed& link) {
  const auto [known, is_new] = revealed_by_key_.try_emplace(key, static_cast<PartId>(parts_.size()));
  if (!is_new) return known->second;
  revealed_.push_back(link);
  parts_.emplace_back();
  // The two ends of a cable have the two addresses of a /31.
  const std::pair<Ipv4, Ipv4> other =
      key.first == 0 ? std::pair(key.first, key.second ^ 1) : std::pair(key.first ^ 1, key.second);
  if (const auto twin = revealed_by_key_.find(other);
      twin != revealed_by_key_.end() && (key.first == 0 || key.second == 0)) {
    parts_.back().twin = twin->second;
    parts_[twin->second].twin = known->second;
  }
  return known->second;
}

}  // namespace muster::diagnosis
