#pragma once

#include <vector>

#include "base/forwarding.h"
#include "diagnosis/cables/cable_graph.h"

namespace muster::diagnosis {

/// Routes as InfiniBand switches' forwarding tables give them. It refers to the graph.
class TableRoutes {
 public:
  TableRoutes(const CableGraph& graph, const ForwardingTables& tables);

  /// Adds the parts from one endpoint to another, their own links included. Returns false, and may have added
  /// some, if the tables and the graph do not lead there.
  bool add_way(int from, int to, std::vector<Passage>& passages) const;

 private:
  struct Forwarder {
    std::string table;
    /// By port, the link that leaves it.
    std::vector<PartId> links;
  };

  const CableGraph& graph_;
  std::vector<Forwarder> switches_;
};

}  // namespace muster::diagnosis
