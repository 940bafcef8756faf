#pragma once

#include "model/cluster/topology/slurm_entries.h"
#include "model/cluster/topology/slurm_writer.h"

namespace muster::topology {

/// The switches and blocks that the style's form needs, under names that Slurm takes. Adds to `warnings`.
SlurmEntries lay_out_for_slurm(const Graph& graph, const SlurmStyle& style, Strings& warnings);

}  // namespace muster::topology
