#pragma once

#include "run/engine/run.h"

// Whether the parts of a stored run agree. Each check throws InvalidInput with the first contradiction.

namespace muster {

/// All that a run refers to is there, and what is said to have ended has ended. It holds after every step of
/// the engine.
void check_whole(const Run& run);

/// Its conclusions follow from its jobs, by the rules of the releases that wrote journals of format 1. Those
/// journals have no checksum, so this is what stands between a damaged one and a wrong verdict.
void check_format_1_verdicts(const Run& run);

}  // namespace muster
