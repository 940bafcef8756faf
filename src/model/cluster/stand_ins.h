#pragma once

#include <string>

#include "model/cluster/cluster.h"
#include "model/cluster/target.h"

namespace muster {

/// Made-up nodes that match `target`, in two racks, for previewing a manifest with no cluster at hand.
/// `gpu_model` and `platform` may be empty: the target's own model, else H100, and no cloud.
/// Throws InvalidInput for an unknown platform.
std::vector<Node> stand_in_nodes(const Target& target, size_t count, const std::string& gpu_model,
                                 const std::string& platform);

}  // namespace muster
