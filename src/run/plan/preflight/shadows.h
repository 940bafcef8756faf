#pragma once

#include <vector>

#include "model/findings/conclusion.h"
#include "run/plan/preflight/readings.h"

namespace muster::preflight {

/// A faulty uplink costs each kind of traffic a different share, so the diagnosis, which expects one loss of
/// one part, may blame a neighbour for some of its runs. An uplink is such a shadow if it has had good runs,
/// and all its bad ones also crossed another that has had only bad runs, and more. That one takes its place.
void replace_shadows(std::vector<Finding>& findings, const diagnosis::Assessment& state,
                     const std::vector<Reading>& readings);

}  // namespace muster::preflight
