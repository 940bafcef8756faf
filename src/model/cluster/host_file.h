#pragma once

#include <string_view>
#include <vector>

#include "model/cluster/cluster.h"

namespace muster {

/// Each line holds names or host lists, then optional key=value labels for them; `#` starts a comment.
/// Takes mpirun's host files, and `kubectl get nodes -o name`. A repeated host is one node.
/// Throws InvalidInput naming `source` and the line. Leaves labels uninterpreted.
std::vector<Node> read_host_file(std::string_view text, std::string_view source);

/// Sets the label, and for gpus, model, clique, leaf, spine and core also the one that it is short for.
/// Throws InvalidInput.
void add_host_label(Labels& labels, const std::string& key, const std::string& value);

}  // namespace muster
