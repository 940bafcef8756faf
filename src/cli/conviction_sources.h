#pragma once

#include <optional>

#include "cli/command_line.h"
#include "operator/handoff/ledger.h"
#include "run/convictions/conviction_store.h"

// Where convictions are read from. What cannot be read costs a warning.

namespace muster::cli {

history::Convictions stored_convictions(Strings& warnings);

/// In the ledgers of the cluster's operators.
handoff::Holds held_by_operators(const kube::Client& client, Strings& warnings);

/// Whether the flags ask for Kubernetes.
bool names_cluster(const Arguments& arguments);
/// The cluster that they ask for. With no --backend, the one that is set up here, if any. Throws
/// InvalidInput.
std::optional<kube::Client> cluster_to_ask(const Arguments& arguments);
/// The charges for which muster has drained nodes, if --backend allows and there is a Slurm to ask. With
/// --backend slurm it throws CouldNotTest.
history::Convictions drained_convictions(const Arguments& arguments, Strings& warnings);

}  // namespace muster::cli
