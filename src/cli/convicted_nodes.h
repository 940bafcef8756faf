#pragma once

#include <set>
#include <string>

#include "kube/client.h"

// The nodes that stand convicted. What cannot be read costs a warning.

namespace muster {

/// As the latest runs of the state folder leave them.
std::set<std::string> convicted_in_stored_runs(size_t cluster_size, Strings& warnings);
/// In the ledgers of the cluster's operators.
std::set<std::string> held_by_operators(const kube::Client& client, Strings& warnings);

}  // namespace muster
