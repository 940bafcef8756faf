#include "cli/topology_flags.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "cli/output.h"
#include "formats/doc/write.h"
#include "model/cluster/topology/json.h"
#include "model/cluster/topology/slurm_entries.h"
#include "model/cluster/topology/sources.h"

namespace muster::cli {

Strings source_paths(const Arguments& arguments) {
  Strings paths = arguments.all("--inventory");
  for (const std::string& path : arguments.all("file")) paths.push_back(path);
  return paths;
}

std::vector<topology::Source> hosts_as_source(const Arguments& arguments) {
  if (!arguments.has("--hosts")) return {};
  topology::Graph graph = topology::read_source(arguments.value("--hosts"), "--hosts");
  graph.basis = topology::Basis::kChoice;
  return {{"--hosts", std::move(graph)}};
}

std::vector<topology::Source> read_source_files(const Strings& paths) {
  return each_of<topology::Source>(paths, [](const std::string& path) {
    return topology::Source{input_name(path), topology::read_source(read_text_file(path), input_name(path))};
  });
}

void merge_inventories(const Arguments& arguments, BackendConfig& config) {
  const Strings paths = arguments.all("--inventory");
  std::vector<topology::Source> sources = read_source_files(paths);
  for (size_t i = 0; i < paths.size() && config.inventory_path.empty(); ++i) {
    if (sources[i].graph.basis == topology::Basis::kNodeList && paths[i] != "-")
      config.inventory_path = std::filesystem::absolute(paths[i]);
  }
  std::ranges::move(hosts_as_source(arguments), std::back_inserter(sources));
  const topology::Graph graph = topology::merge(std::move(sources));
  print_review({.warnings = graph.warnings});
  config.inventory = to_json(topology::graph_to_doc(graph));
  config.inventory_source = join(paths, " and ");
}

std::vector<Parameter> slurm_style_parameters() {
  return {
      value_flag("--block-sizes", "LIST",
                 "Such as 18,36 (default: the smallest clique, doubled while there are blocks for it)"),
      value_flag("--block-names", "REGEX",
                 "Name each block after the first group that this finds in its hosts, such as '^(r[0-9]+)-'"),
      switch_flag("--no-cliques", "In a tree, do not make each clique a leaf switch"),
      switch_flag("--no-root", "Leave top switches apart, so that no job spans them")};
}

topology::SlurmStyle chosen_slurm_style(const Arguments& arguments) {
  topology::SlurmStyle style{.block_name_pattern = arguments.value("--block-names"),
                             .cliques_as_leaves = !arguments.has("--no-cliques"),
                             .one_root = !arguments.has("--no-root")};
  with_context("--block-sizes", [&] {
    if (arguments.has("--block-sizes"))
      style.block_sizes = topology::parse_block_sizes(arguments.value("--block-sizes"));
  });
  return style;
}

void print_review(const topology::GraphReview& review) {
  for (const topology::Flaw& flaw : review.flaws) print_notice("warning: ", flaw.name + ": " + flaw.message);
  for (const std::string& warning : review.warnings) print_notice("warning: ", warning);
}

}  // namespace muster::cli
