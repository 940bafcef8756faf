#include "diagnosis/cables/flow_choice.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/random.h"

namespace muster::diagnosis {
namespace {

class FlowPacker {
 public:
  FlowPacker(std::span<const PathRoute> candidates, const RoutePool& pool, FlowDemand& demand)
      : candidates_(candidates), pool_(pool), demand_(demand), taken_in_(demand.wanted.size(), -1) {}

  std::vector<ChosenFlow> pack() {
    std::vector<int> pure;
    std::vector<int> mixed;
    for (int i = 0; i < std::ssize(candidates_); ++i) {
      int suspects = 0;
      bool useless = gain_of(i) == 0;
      pool_.for_each(candidates_[i], [&](const Passage& at) {
        if (!demand_.suspected[at.part] || at.chance < 1) return;
        ++suspects;
        useless = useless || demand_.wanted[at.part] <= 0;
      });
      if (!useless) (suspects > 1 ? mixed : pure).push_back(i);
    }
    // Two suspects that no flow parts are still worth confirming.
    std::vector<bool> parted(demand_.wanted.size());
    for (const int i : mixed.empty() ? mixed : pure)
      pool_.for_each(candidates_[i], [&](const Passage& at) { parted[at.part] = true; });
    std::erase_if(mixed, [&](int i) {
      bool needed = false;
      pool_.for_each(candidates_[i], [&](const Passage& at) {
        needed = needed || (demand_.suspected[at.part] && !parted[at.part]);
      });
      return !needed;
    });
    // Neighbours in the list have one sender, and a suspect is best crossed from all sides.
    if (constexpr size_t kFew = 20'000; pure.size() < kFew) Random(demand_.seed, "order").shuffle(pure);
    Random(demand_.seed, "order").shuffle(mixed);
    for (int slot = 0; slot < demand_.most_slots; ++slot) {
      fill(slot, pure);
      fill(slot, mixed);
    }
    return std::move(chosen_);
  }

 private:
  /// The wanted parts that it crosses.
  int gain_of(int candidate) const {
    int gain = 0;
    pool_.for_each(candidates_[candidate],
                   [&](const Passage& at) { gain += demand_.wanted[at.part] > 0 ? 1 : 0; });
    return gain;
  }

  /// Flows that serve the most parts go first, and of those the ones between switches: a host's own link is
  /// easily covered later, by a flow to a neighbour.
  void fill(int slot, std::vector<int>& open) {
    for (const int least : {4, 2, 1}) {
      std::erase_if(open, [&](int candidate) {
        const PathRoute& route = candidates_[candidate];
        if (taken_in_[route.first] == slot || taken_in_[route.last] == slot) return false;
        const int gain = gain_of(candidate);
        const int at_ends =
            (demand_.wanted[route.first] > 0 ? 1 : 0) + (demand_.wanted[route.last] > 0 ? 1 : 0);
        if ((least == 2 ? gain - at_ends : gain) < least) return gain == 0;
        if (std::ranges::any_of(pool_.middle(route),
                                [&](const Passage& at) { return taken_in_[at.part] == slot; }))
          return false;
        pool_.for_each(route, [&](const Passage& at) {
          demand_.wanted[at.part] -= proof_of(at.chance);
          if (!demand_.exclusive.empty() && demand_.exclusive[at.part])
            taken_in_[at.part] = static_cast<int8_t>(slot);
        });
        chosen_.push_back({candidate, slot});
        return true;
      });
    }
  }

  std::span<const PathRoute> candidates_;
  const RoutePool& pool_;
  FlowDemand& demand_;
  std::vector<int8_t> taken_in_;
  std::vector<ChosenFlow> chosen_;
};

/// A rail's endpoints, those of one leaf together.
struct RailOrder {
  std::vector<int> endpoints;
  /// For each of them, where its leaf's endpoints begin and end.
  std::vector<std::pair<int, int>> leaves;
};

std::vector<RailOrder> rails_of(const CableGraph& graph, const std::vector<bool>& usable) {
  std::map<int, std::map<std::pair<int, std::string_view>, std::vector<int>>> sorted;
  for (int i = 0; i < std::ssize(usable); ++i) {
    const Endpoint& own = graph.endpoints()[i];
    if (usable[i])
      sorted[own.rail][{graph.leaf_of(i), graph.leaf_of(i) >= 0 ? std::string_view() : own.rack}].push_back(
          i);
  }
  std::vector<RailOrder> rails;
  for (const auto& [number, leaves] : sorted) {
    RailOrder& rail = rails.emplace_back();
    for (const auto& [leaf, members] : leaves) {
      const auto begin = static_cast<int>(rail.endpoints.size());
      rail.endpoints.insert(rail.endpoints.end(), members.begin(), members.end());
      rail.leaves.resize(rail.endpoints.size(), {begin, static_cast<int>(rail.endpoints.size())});
    }
  }
  return rails;
}

}  // namespace

float proof_of(float chance) { return chance > 0.99F ? 4.6F : -std::log1p(-chance); }

std::vector<ChosenFlow> choose_flows(std::span<const PathRoute> candidates, const RoutePool& pool,
                                     FlowDemand& demand) {
  if (std::ranges::none_of(demand.wanted, [](float wanted) { return wanted > 0; })) return {};
  return FlowPacker(candidates, pool, demand).pack();
}

int flows_to_cover(const CableGraph& graph, int endpoint) {
  // With so many on each uplink, one in 3,000 gets none.
  constexpr int kFlowsPerUplink = 8;
  constexpr int kWithoutPlan = 16;
  constexpr int kMost = 240;
  if (graph.leaf_of(endpoint) < 0) return kWithoutPlan;
  const CableGraph::Junction& leaf = graph.switches()[graph.leaf_of(endpoint)];
  const auto senders = static_cast<int>(
      std::ranges::count_if(leaf.downlinks, [&](int cable) { return graph.cables()[cable].endpoint >= 0; }));
  return std::clamp((kFlowsPerUplink * static_cast<int>(leaf.uplinks.size()) + senders - 1) / senders,
                    kFlowsPerUplink / 2, kMost);
}

std::vector<NewFlow> choose_new_flows(const CableGraph& graph, const std::vector<bool>& usable,
                                      const std::vector<int>& sends, const std::vector<int>& receives,
                                      bool neighbours, uint64_t seed) {
  Random random(seed, "flows");
  std::vector<NewFlow> flows;
  for (const auto& [endpoints, leaves] : rails_of(graph, usable)) {
    const auto size = static_cast<int>(endpoints.size());
    // All take the same steps round the rail, so that each receives about as many flows as it sends.
    std::vector<uint64_t> steps;
    for (int i = 0; i < size; ++i) {
      const auto [begin, end] = leaves[i];
      const int own = endpoints[i];
      for (int next = 1; neighbours && next < std::min(3, end - begin); ++next)
        flows.push_back({own, endpoints[begin + (i - begin + next) % (end - begin)]});
      // Where leaves are unknown, all seem to be under one.
      const bool is_hidden =
          end - begin == size && graph.leaf_of(own) < 0 && graph.endpoints()[own].rack.empty();
      const int others = is_hidden ? size - 1 : size - (end - begin);
      for (int count = 0; others > 0 && count < std::max(sends[own], receives[own]); ++count) {
        // Two flows to one partner show whether its leaf answers by port.
        if (std::ssize(steps) <= count / 2) steps.push_back(random.next() >> 1);
        // The first partner is halfway round, and so beyond the highest tier.
        const uint64_t distance = count < 2 ? std::max(0, others - (end - begin)) / 2 : steps[count / 2];
        const auto step = static_cast<int>((distance + (is_hidden ? 0 : i - begin)) % others);
        const int partner = endpoints[((is_hidden ? i + 1 : end) + step) % size];
        if (count < sends[own]) flows.push_back({own, partner});
        if (count < receives[own]) flows.push_back({partner, own});
      }
    }
  }
  return flows;
}

}  // namespace muster::diagnosis
