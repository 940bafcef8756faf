#pragma once

#include <string_view>

// Slurm's words, as its commands and its configuration spell them.

namespace muster::slurm {

/// In a node's GRES or a job's TRES: "gpu:a100:4(S:0,2),gpu:2,mps:400" has 6, and "gres/gpu=4" has 4.
int count_gpus(std::string_view resources);

/// Whether a node's state, short or long, says that it cannot run work.
bool is_down(std::string_view state);
/// Whether it says that an administrator keeps work off it.
bool is_drained(std::string_view state);

}  // namespace muster::slurm
