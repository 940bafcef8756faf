#pragma once

#include <string_view>
#include <vector>

#include "model/cluster/cluster.h"

namespace muster {

/// Each line holds names or host lists, then optional key=value labels for them; `#` starts a comment.
/// Takes mpirun's host files, and `kubectl get nodes -o name`. A repeated host is one node.
/// Throws InvalidInput naming `source` and the line. Leaves labels uninterpreted.
std::vector<Node> read_host_file(std::string_view text, std::string_view source);

}  // namespace muster
