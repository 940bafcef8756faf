#pragma once

#include <map>
#include <string>

#include "features/nvlink/model/hosts.h"
#include "run/engine/run.h"

namespace muster::nvlink {

/// What a partition controller's state means for a run. A degraded GPU fails its node. A node in no
/// partition, between two, or whose fabric cannot be read, is not tested.
class FabricEvidence {
 public:
  explicit FabricEvidence(const Snapshot& snapshot);

  /// Gives the nodes their cliques, and keeps those that cannot pass out of every group, where they would
  /// only slow their peers. Throws CouldNotTest if the controller knows none of the nodes.
  void prepare(Cluster& cluster) const;
  /// Says why they are in no group of a workflow that was resolved after `prepare`.
  void explain(WorkflowSpec& workflow) const;
  /// What has gone wrong since, for nodes that were tested.
  Conclusion recheck(const Strings& nodes) const;

  /// Null for a node that the controller does not know.
  const Host* find(const std::string& node) const;

 private:
  std::map<std::string, Host> hosts_;
};

}  // namespace muster::nvlink
