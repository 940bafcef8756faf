#pragma once

#include "features/explain/explanation.h"

namespace muster {
struct Run;
}

namespace muster::explain {

/// Adds what a diagnosis of `hosts_to_test` found: the parts that it convicts, and the suspects that it
/// clears.
void weigh_test(const Run& run, Explanation& explanation);

}  // namespace muster::explain
