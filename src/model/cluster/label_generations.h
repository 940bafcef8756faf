#pragma once

#include <string>
#include <vector>

#include "base/text.h"

// The node labels that tell of topology, as topograph, GPU Feature Discovery and the clouds have written them
// over the years. Each list starts with the newest.

namespace muster {

inline constexpr const char* kDomainLabel = "accelerator.topograph.run/domain";
/// Followed by the tier: 0 is the switch nearest to the node.
inline constexpr const char* kTierLabelPrefix = "fabric.topograph.run/tier-";

/// Each generation's switch labels, nearest tier first. A node is read by the first whose first label it has.
const std::vector<Strings>& switch_label_generations();
/// Labels that name a node's NVLink domain, the most exact first: nvidia.com/gpu.clique.
const Strings& domain_labels();

}  // namespace muster
