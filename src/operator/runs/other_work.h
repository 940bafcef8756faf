#pragma once

#include <optional>

#include "formats/doc/fields.h"

// What a scheduled check must keep out of the way of.

namespace muster::runs {

/// What matters of a pod that has not ended.
struct Occupant {
  /// Where it is bound, or where the scheduler is making room for it.
  std::string node;
  /// The uid of the run that it is part of, if any.
  std::string run;
  bool wants_gpus = false;
  /// It is a DaemonSet's, the control plane's or the operator's.
  bool system = false;
  /// Set while no node can take it, or it waits at muster's gang gate.
  std::optional<Time> unschedulable_since;

  /// Whether its node is too busy for a check, which may measure CPUs and their network.
  bool occupies(bool cpu_check) const { return wants_gpus || (cpu_check && !system); }

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("run", self.run);
    field("wantsGpus", self.wants_gpus);
    field("system", self.system);
    field("unschedulableSinceMs", self.unschedulable_since);
  }
};

Occupant read_occupant(const Doc& pod);

}  // namespace muster::runs
