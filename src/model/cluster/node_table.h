#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/cluster/cluster.h"

// Lists of nodes as other programs print them. Each reader gives nothing for another kind of text, throws
// InvalidInput, and leaves labels uninterpreted.

namespace muster {

/// A table with a heading: sinfo's, kubectl's custom columns, or a spreadsheet's. Its other columns become
/// labels. One with no column of names is refused, since its words would pass for hosts.
std::optional<std::vector<Node>> read_node_table(std::string_view text, std::string_view source);

/// `scontrol show node`, and the same lines of slurm.conf.
std::optional<std::vector<Node>> read_slurm_nodes(std::string_view text, std::string_view source);

}  // namespace muster
