#pragma once

#include <string_view>

#include "formats/doc/doc.h"
#include "model/cluster/topology/graph.h"

// A block is taken for a clique: the one that its comment names, or else one of its own name. The readers
// throw InvalidInput naming `source` and the line.

namespace muster::topology {

/// Whether a line opens an entry of topology.conf.
bool is_slurm_conf_line(std::string_view line);
/// topology.conf, or what `scontrol show topology` prints.
Graph read_slurm_conf(std::string_view text, std::string_view source);

bool is_slurm_yaml(const Doc& document);
/// topology.yaml, which `text` holds and `document` is. Of several trees or sets of blocks it takes the
/// cluster's default, or else the first.
Graph read_slurm_yaml(const Doc& document, std::string_view text, std::string_view source);

/// Gives the nodes of `cluster` the switches and cliques that `scontrol show topology` printed, and passes
/// over nodes that it does not hold. Without a topology plugin Slurm prints no entry, and nothing changes.
void apply_slurm_topology(std::string_view text, Cluster& cluster);

}  // namespace muster::topology
