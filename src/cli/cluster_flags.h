#pragma once

#include "base/units.h"
#include "cli/command_line.h"
#include "clients/kube/config.h"

namespace muster::cli {

/// --kubeconfig, --context and -n,--namespace, as kubectl has them.
std::vector<Parameter> cluster_flags();
kube::ConfigChoice chosen_cluster(const Arguments& arguments);

}  // namespace muster::cli
