#pragma once

#include "base/units.h"
#include "cli/command_line.h"
#include "kube/config.h"

namespace muster {

/// --kubeconfig, --context and -n,--namespace, as kubectl has them.
std::vector<Parameter> cluster_flags();
kube::ConfigChoice chosen_cluster(const Arguments& arguments);

/// A flag's duration, which must be longer than zero. Throws InvalidInput naming the flag.
std::optional<Duration> duration_flag(const Arguments& arguments, const std::string& flag);

}  // namespace muster
