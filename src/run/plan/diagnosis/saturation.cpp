// An uplink that has lost capacity shows only when all nodes under it send at once. So does oversubscription,
// which is why like switches get equal loads, and are compared only with each other.

#include "run/plan/diagnosis/round.h"

namespace muster::diagnosis {
namespace {

std::string purpose_of(int tier) { return "saturation of tier " + std::to_string(tier + 1); }

/// The nodes that a switch has yet to pair up.
struct Senders {
  const SwitchSpan* over = nullptr;
  Nodes nodes;
};

/// Spreads each switch's nodes over as many others as there are.
void pair_across(Round& round, std::vector<Senders*> switches, const std::string& purpose) {
  const int per_side = (round.state().settings.small + 1) / 2;
  while (true) {
    std::erase_if(switches, [&](const Senders* one) { return std::ssize(one->nodes) < per_side; });
    if (switches.size() < 2) return;
    round.random().shuffle(switches);
    std::ranges::stable_sort(switches, std::greater(), [](const Senders* one) { return one->nodes.size(); });
    for (size_t i = 0; i + 1 < switches.size(); i += 2) {
      Nodes group;
      for (Senders* side : {switches[i], switches[i + 1]}) {
        group.insert(group.end(), side->nodes.end() - per_side, side->nodes.end());
        side->nodes.resize(side->nodes.size() - per_side);
      }
      round.add(group, Path::kNetwork, purpose.c_str(), true);
    }
  }
}

/// Takes turns among the racks, so that any number from the front loads them evenly.
Nodes evenly_mixed(Round& round, Nodes nodes) {
  round.random().shuffle(nodes);
  std::map<int, int> taken;
  std::vector<std::pair<int, int>> turns;
  for (const int node : nodes) turns.emplace_back(taken[round.state().layout.rack_of(node).begin]++, node);
  std::ranges::sort(turns);
  std::ranges::transform(turns, nodes.begin(), &std::pair<int, int>::second);
  return nodes;
}

void saturate_tier(Round& round, int tier) {
  const Assessment& state = round.state();
  std::set<int> faulty_islands;
  for (const Case& one : state.cases) {
    if (one.part().kind == PartKind::kUplink && one.convicted && !one.open)
      faulty_islands.insert(one.part().index + 1);
  }
  std::vector<Senders> all;
  std::map<int, size_t> equal_load;
  for (const SwitchSpan& one : state.layout.switches) {
    if (one.tier != tier || one.uplink < 0) continue;
    Nodes nodes;
    for (int node = one.nodes.begin; node < one.nodes.end; ++node) {
      const NodeState& own = state.nodes[node];
      if (!own.out && !own.behind_fault && !faulty_islands.contains(own.island)) nodes.push_back(node);
    }
    if (std::ssize(nodes) * 2 <= one.nodes.size()) continue;
    size_t& load = equal_load.try_emplace(one.fitted, nodes.size()).first->second;
    load = std::min(load, nodes.size());
    all.push_back({&one, evenly_mixed(round, std::move(nodes))});
  }
  std::map<Range, std::vector<Senders*>> siblings;
  for (Senders& senders : all) {
    senders.nodes.resize(equal_load[senders.over->fitted]);
    round.random().shuffle(senders.nodes);
    siblings[senders.over->parent].push_back(&senders);
  }
  for (const auto& [parent, switches] : siblings) pair_across(round, switches, purpose_of(tier));
}

}  // namespace

bool needs_saturation(const Case& one, const Assessment& state) {
  return state.settings.saturate && one.part().kind == PartKind::kUplink &&
         one.best->stress > state.layout.switches[one.part().index].quiet_flows();
}

void add_saturation(Round& round) {
  constexpr size_t kMostRoundsPerTier = 4;
  const Assessment& state = round.state();
  std::map<std::string, std::set<int>> rounds;
  for (const Sample& sample : state.samples) rounds[state.job_of(sample).trial.purpose].insert(sample.round);
  for (int tier = 0; state.settings.saturate && tier < state.layout.tiers && round.empty(); ++tier) {
    const bool in_doubt = std::ranges::any_of(state.cases, [&](const Case& one) {
      return one.open && needs_saturation(one, state) && state.layout.switches[one.part().index].tier == tier;
    });
    if (rounds[purpose_of(tier)].size() < (in_doubt ? kMostRoundsPerTier : 1)) saturate_tier(round, tier);
  }
}

}  // namespace muster::diagnosis
