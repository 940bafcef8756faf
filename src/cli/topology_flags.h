#pragma once

#include <vector>

#include "cli/command_line.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/slurm_writer.h"
#include "run/prepare/backend_config.h"

namespace muster::cli {

/// The files of --inventory and of the positional argument, and the node list of --hosts if it is given.
Strings source_paths(const Arguments& arguments);
std::vector<topology::Source> hosts_as_source(const Arguments& arguments);

/// Each of these files as a source; "-" is standard input. Throws InvalidInput.
std::vector<topology::Source> read_source_files(const Strings& paths);
/// Makes several files a backend's one inventory. Throws InvalidInput.
void merge_inventories(const Arguments& arguments, BackendConfig& config);

/// The style that --block-sizes, --block-names, --no-cliques and --no-root ask for. Throws InvalidInput.
std::vector<Parameter> slurm_style_parameters();
topology::SlurmStyle chosen_slurm_style(const Arguments& arguments);

/// To standard error.
void print_review(const topology::GraphReview& review);

}  // namespace muster::cli
