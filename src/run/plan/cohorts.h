#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "model/catalog/catalog.h"
#include "model/catalog/workload.h"
#include "model/cluster/cluster.h"
#include "model/findings/conclusion.h"

namespace muster {

/// Nodes with the same platform, GPU model and GPU count.
struct AlikeNodes {
  std::vector<const Node*> nodes;
  /// The GPUs that tests use on each; 0 if there are none or nothing is known.
  int gpus = 0;
};

/// Sorts `nodes` into those built alike, in an order that does not depend on theirs. A node short of a GPU
/// becomes a finding in `excluded`, and one that `device` cannot run on is untested there.
std::vector<AlikeNodes> sort_into_cohorts(const std::vector<const Node*>& nodes, DeviceKind device,
                                          std::optional<int> gpus_per_node, const Catalog& catalog,
                                          Conclusion& excluded);

// `most` is the largest count of GPUs among like nodes.

/// Seven of eight is a fault even if most nodes have it.
constexpr int64_t full_gpu_count(int64_t usual, int64_t most) {
  return std::has_single_bit(static_cast<uint64_t>(usual)) ? usual : std::max(usual, most);
}
/// Asking four-GPU servers for eight is a mistake in the request, not a fleet of broken nodes.
constexpr bool is_far_too_many(int64_t asked, int64_t most) { return most * 2 <= asked; }

}  // namespace muster
