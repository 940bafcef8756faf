#pragma once

#include <string_view>

#include "formats/doc/doc.h"
#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// The whole graph, with its cliques listed, but without its warnings.
Doc graph_to_doc(const Graph& graph);

bool is_graph_doc(const Doc& doc);
/// Throws InvalidInput naming `source`.
Graph graph_from_doc(const Doc& doc, std::string_view source);

}  // namespace muster::topology
