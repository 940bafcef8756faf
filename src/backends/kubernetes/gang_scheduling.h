#pragma once

#include "backends/kubernetes/blueprint.h"

namespace muster::kubernetes {

/// Has the scheduler that the `gangScheduler` option names admit all the Job's pods together, or none. Does
/// nothing if the option is null.
void join_gang(const RunScope& site, const Doc& option, Blueprint& blueprint);

}  // namespace muster::kubernetes
