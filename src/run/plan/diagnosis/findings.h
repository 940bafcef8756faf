#pragma once

#include "model/findings/conclusion.h"
#include "run/plan/diagnosis/devices.h"

namespace muster::diagnosis {

/// The parts that are convicted, by inference or by a job's own output.
std::vector<Finding> list_findings(const Assessment& state);
/// Its two halves. A case gives several findings if no run can tell its parts apart, and none if it shows no
/// fault. A job's own output replaces what was inferred about the same node.
std::vector<Finding> findings_of(const Case& one, const Assessment& state, const DeviceEvidence& devices);
void add_self_evident(const Assessment& state, std::vector<Finding>& findings);

// For both, `finished` says that no further round would have told anything.

/// Adds the nodes that some suspicion keeps from passing, and the doubts that change no verdict.
void add_suspicions(const Assessment& state, bool finished, Conclusion& conclusion);
/// For a diagnosis that chose all groups itself: also adds the nodes that it has proven, and names the rest.
void add_doubts(const Assessment& state, bool finished, Conclusion& conclusion);

/// For a pass's headline. Whether there are uplinks that no round has filled.
bool left_uplinks_unloaded(const Layout& layout, std::span<const Sample> samples);

/// "node-007", "the uplink of leaf-03".
std::string describe_part(const Part& part, const Layout& layout);

/// A loss, which is the logarithm of a ratio of speeds, as the share of the speed that is lost.
double slowdown_of(double loss);

}  // namespace muster::diagnosis
