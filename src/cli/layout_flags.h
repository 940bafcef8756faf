#pragma once

#include <vector>

#include "cli/command_line.h"
#include "model/cluster/cluster.h"
#include "model/groups/layout.h"

namespace muster::cli {

/// --framework and its sizes, --groups, --group and --command.
std::vector<Parameter> layout_parameters();
/// The null layout if none of them is given. Throws InvalidInput.
JobLayout chosen_layout(const Arguments& arguments);

/// One member with no ranks yet for each of `names`: in the order in which --node-list or --hosts gives them,
/// else in theirs. Throws InvalidInput for one that `cluster` lacks.
Roster roster_of_nodes(Strings names, const Cluster& cluster, const Arguments& arguments);

}  // namespace muster::cli
