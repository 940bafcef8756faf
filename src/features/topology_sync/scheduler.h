#pragma once

#include <string>
#include <vector>

#include "model/cluster/topology/merge.h"

namespace muster::topology_sync {

using Sources = std::vector<topology::Source>;

struct Update {
  /// What was changed, in words. Empty if all was as it should be.
  std::string change;
  Strings warnings;
};

/// Something that follows the topology.
class SyncTarget {
 public:
  virtual ~SyncTarget() = default;

  virtual std::string name() const = 0;
  /// Makes it agree with the sources, and changes nothing if it does. It may be repeated after any failure.
  /// Throws InvalidInput or CouldNotTest.
  virtual Update follow(const Sources& sources) = 0;
  /// Whether someone else may have changed it since the last `follow` began.
  virtual bool was_touched() const { return false; }
};

/// The sources' graph for a scheduler that has these `nodes`, which `owner` names in messages. Adds the
/// graph's flaws and doubts to `warnings`. Throws CouldNotTest if the sources list none of the nodes.
topology::Graph graph_for(Sources sources, const Strings& nodes, const std::string& owner, Strings& warnings);
/// Those of `nodes` that a source lists.
Strings nodes_in(const Sources& sources, const Strings& nodes);

}  // namespace muster::topology_sync
