#pragma once

#include <optional>
#include <string_view>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// `nvidia-smi -q`, `-q -x`, or a CSV query; without a header, that of the cluster UUID and the clique. Lines
/// name their host as pdsh and clush do, or else the file is called after it. Nothing if the text is none of
/// these. Throws InvalidInput if the host cannot be told.
std::optional<Graph> read_nvidia_smi(std::string_view text, std::string_view source);

}  // namespace muster::topology
