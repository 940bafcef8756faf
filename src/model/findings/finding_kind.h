#pragma once

#include <array>
#include <string_view>

#include "base/enum_names.h"

namespace muster {

/// What a finding names.
enum class FindingKind {
  // A node, or a part in it.
  kNode,
  kGpu,
  kNic,
  kNvlink,
  // A part between nodes. An uplink has the name of the switch below it.
  kUplink,
  kSwitch,
  kNvswitch,
  /// It has the name of one of its ends, as DEVICE:PORT.
  kCable,
  /// Two nodes that fail only together.
  kPair,
  /// One of a job's groups, in a preflight.
  kGroup,
  /// It has fewer nodes than were expected.
  kCluster,
  // A member of a gang that a scheduler started in part.
  kPod,
  kJob,
};
constexpr auto names_of(FindingKind /*unused*/) {
  return std::to_array<std::string_view>({"node", "gpu", "nic", "nvlink", "uplink", "switch", "nvswitch",
                                          "cable", "pair", "group", "cluster", "pod", "job"});
}

constexpr bool is_in_node(FindingKind kind) { return kind <= FindingKind::kNvlink; }
constexpr bool is_between_nodes(FindingKind kind) {
  return kind >= FindingKind::kUplink && kind <= FindingKind::kCable;
}

}  // namespace muster
