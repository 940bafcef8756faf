#pragma once

#include <string>

#include "model/cluster/topology/checks.h"

namespace muster::cli {

/// The switch tree with its nodes, then the cliques.
std::string topology_as_text(const topology::Graph& graph, bool colour);
/// The findings and warnings, if there are any.
std::string review_as_text(const topology::GraphReview& review, bool colour);

}  // namespace muster::cli
