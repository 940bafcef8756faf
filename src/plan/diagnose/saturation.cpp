// An uplink that has lost capacity shows only when all nodes under it send at once. So does oversubscription,
// which is why like switches get equal loads, and are compared only with each other.

#include "plan/diagnose/round.h"

namespace muster::diagnosis {
namespace {

/// The nodes that a switch has yet to pair up.
struct Senders {
  const Switch* over = nullptr;
  Nodes nodes;
};

/// Spreads each switch's nodes over as many others as there are.
void pair_across(Round& round, std::vector<Senders*> switches) {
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
      round.add(group, Path::kNetwork, kSaturation, true);
    }
  }
}

void saturate_tier(Round& round, int tier) {
  const Assessment& state = round.state();
  std::vector<Senders> all;
  std::map<int, size_t> equal_load;
  for (const Switch& one : state.layout.switches) {
    if (one.tier != tier || one.uplink < 0) continue;
    Senders senders{&one};
    for (int node = one.nodes.begin; node < one.nodes.end; ++node) {
      if (round.spare().contains(node) && state.nodes[node].island == 0) senders.nodes.push_back(node);
    }
    if (std::ssize(senders.nodes) * 2 <= one.nodes.size()) continue;
    size_t& load = equal_load.try_emplace(one.fitted, senders.nodes.size()).first->second;
    load = std::min(load, senders.nodes.size());
    all.push_back(std::move(senders));
  }
  std::map<Range, std::vector<Senders*>> siblings;
  for (Senders& senders : all) {
    round.random().shuffle(senders.nodes);
    senders.nodes.resize(equal_load[senders.over->fitted]);
    siblings[senders.over->parent].push_back(&senders);
  }
  for (const auto& [parent, switches] : siblings) pair_across(round, switches);
}

}  // namespace

void add_saturation(Round& round) {
  const Assessment& state = round.state();
  int tier = 0;
  for (const Sample& sample : state.samples) {
    if (sample.job->trial.purpose == kSaturation) tier = std::max(tier, sample.shape.tiers);
  }
  for (; state.settings.saturate && tier < state.layout.tiers && round.empty(); ++tier)
    saturate_tier(round, tier);
}

}  // namespace muster::diagnosis
