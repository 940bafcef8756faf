#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// "<cluster UUID>.<clique>". Empty for a GPU outside any multi-node domain (no UUID, or one of zeros) and
/// for one in no partition (clique 0).
std::string clique_name(std::string_view cluster_uuid, int64_t clique_id);
/// The same for a UUID and a clique that a tool has already joined. Other names stay as they are.
std::string clique_name(std::string_view joined);
/// Whether `name` has that form, and is not just what someone called a block or a rack.
bool is_clique_name(std::string_view name);
/// Whether `name` starts with the UUID that nodes without multi-node NVLink report.
bool has_zero_uuid(std::string_view name);

/// Puts each node that `graph.gpus` lists in the clique that all its readable GPUs are in, or else in
/// none.
void derive_cliques(Graph& graph);
/// A graph of these GPUs and their nodes, with the cliques derived.
Graph graph_of_gpus(std::vector<Gpu> gpus);
/// The nodes that are in no clique because none of their GPUs could be read.
std::set<std::string> unread_nodes(const Graph& graph);

/// The nodes whose GPUs disagree about their clique, and those with a GPU whose fabric has a problem.
std::vector<Flaw> check_cliques(const Graph& graph);

}  // namespace muster::topology
