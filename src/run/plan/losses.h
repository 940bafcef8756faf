#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster {

/// A node whose agent died or fell silent.
struct Loss {
  std::string node;
  Time time;
  std::string message;
  /// The workflow that was running.
  size_t workflow = 0;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("timeMs", self.time);
    field("message", self.message);
    field("workflow", self.workflow);
  }
};

/// For each of `losses`, in order of time, whether it was one of many at once among a run's `node_count`
/// nodes. One alone is evidence about its node; many point at something that they share, such as the way to
/// muster.
std::vector<bool> lost_together(std::span<const Loss> losses, size_t node_count);

}  // namespace muster
