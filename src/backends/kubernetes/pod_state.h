#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "formats/doc/doc.h"
#include "model/cluster/cluster.h"

namespace muster::kubernetes {

enum class PodStage {
  /// It waits as every pod does, as for its image.
  kStarting,
  /// A scheduler or a quota holds it back.
  kBlocked,
  /// Something keeps it from starting that may pass.
  kTroubled,
  kRunning,
  /// Its workload ended by itself.
  kExited,
  /// It cannot start, or was taken away. That says nothing about its node.
  kBroken,
  /// Its node failed under it.
  kLost,
};

inline bool is_final(PodStage stage) { return stage >= PodStage::kExited; }

/// How a pod stands, and why.
struct PodStatus {
  PodStage stage = PodStage::kStarting;
  std::string message;
  int exit_code = 0;
};

/// What muster needs to know of one pod.
struct PodState {
  std::string name;
  size_t index = 0;
  /// Set under Kueue, once it is pinned.
  std::optional<size_t> rank;
  /// Empty until it is bound.
  std::string node;
  std::string address;
  PodStatus standing;
  /// It waits to be pinned, and Kueue has had its say.
  bool gated = false;
  Labels node_selector;
  bool knows_peers = false;
  /// The init container that is running, if any.
  std::string initialising;
  /// Its workload's container has been started, so it has a log.
  bool started = false;
  /// None of its processes is left.
  bool finished = false;
  bool gone = false;
  /// When it came to its stage, was bound, or began or ended an init container.
  Time since;
  /// The latest Warning event about it.
  std::string warning;
};

/// Leaves the last three members alone.
PodState read_pod(const Doc& pod);
/// Drops all that `read_pod` does not read.
void trim_pod(Doc& pod);

}  // namespace muster::kubernetes
