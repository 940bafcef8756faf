#pragma once

#include "operator/crd/definition.h"

namespace muster::crd {

// In run_kinds.cpp.
Definition certification();
Definition workload_run();
Definition workflow();
Definition job();

Definition log_profile();
Definition conviction();
Definition group_map();

// In placement_kinds.cpp.
Definition cluster_topology();
Definition gang();

}  // namespace muster::crd
