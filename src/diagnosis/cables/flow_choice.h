#pragma once

#include <vector>

#include "diagnosis/cables/cable_graph.h"

// Which flows to send next.

namespace muster::diagnosis {

/// What a flow adds to the proof that it crossed a part: the logarithm of the doubt that it removes.
float proof_of(float chance);
/// Leaves a doubt of 5%, which one flow with a known route clears.
inline constexpr float kEnoughProof = 3;
/// What takes that many such flows.
inline float proof_of_flows(float flows) { return (flows - 1) * proof_of(1) + kEnoughProof; }

/// By part.
struct FlowDemand {
  /// How much more proof is wanted.
  std::vector<float> wanted;
  /// Suspects. A flow that crosses two of them tells less, and one that crosses an unwanted one is of no use.
  std::vector<bool> suspected;
  /// Those that the flows of one slot may not share. Empty if they may share all.
  std::vector<bool> exclusive;
  int most_slots = 1;
  uint64_t seed = 0;
};

struct ChosenFlow {
  int candidate = 0;
  int slot = 0;
};

/// Chooses candidates until the demand is met, in few slots. What is left of the
/// demand stays in `demand.wanted`.
std::vector<ChosenFlow> choose_flows(std::span<const PathRoute> candidates, const RoutePool& pool,
                                     FlowDemand& demand);

struct NewFlow {
  int from = 0;
  int to = 0;
};

/// How many flows each endpoint must send to other leaves, for each of its leaf's uplinks to carry several.
int flows_to_cover(const CableGraph& graph, int endpoint);

/// Flows whose routes are yet to be traced: `sends[e]` from endpoint e and `receives[e]` to it, with partners
/// of its rail under other leaves. With `neighbours`, each also sends to the next two under its own. `usable`
/// says which endpoints may take part.
std::vector<NewFlow> choose_new_flows(const CableGraph& graph, const std::vector<bool>& usable,
                                      const std::vector<int>& sends, const std::vector<int>& receives,
                                      bool neighbours, uint64_t seed);

}  // namespace muster::diagnosis
