#pragma once

#include <string_view>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// Reads any of these, told apart by content: `kubectl get nodes` (JSON, YAML, a table or names), a host
/// list, Slurm's topology files, a cable plan, LLDP, InfiniBand's tools, nvidia-smi, and what graph_to_doc
/// wrote. Throws InvalidInput naming `source` and the line. Only a list of cables may give a graph without
/// nodes.
Graph read_source(std::string_view text, std::string_view source);

/// Throws InvalidInput if the graph has no node.
void require_nodes(const Graph& graph, std::string_view source);

}  // namespace muster::topology
