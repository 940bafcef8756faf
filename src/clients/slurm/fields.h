#pragma once

#include <string>
#include <string_view>

namespace muster::slurm {

/// A field that Slurm printed; empty for its words for nothing.
std::string field_value(std::string_view text);

/// In a node's GRES or a job's TRES: "gpu:a100:4(S:0,2),gpu:2,mps:400" has 6, and "gres/gpu=4" has 4.
int count_gpus(std::string_view resources);

}  // namespace muster::slurm
