#include "model/cluster/topology/slurm_writer.h"

#include <fmt/core.h>

#include "formats/doc/write.h"
#include "model/cluster/topology/slurm_layout.h"

namespace muster::topology {
namespace {

std::string comment_on(const SlurmEntry& entry, std::string_view indent) {
  if (entry.meaning.empty() || entry.meaning == entry.name) return "";
  return fmt::format("{}# {}={}\n", indent, entry.name, printable(entry.meaning));
}

std::string listed_sizes(const SlurmEntries& entries, std::string_view separator) {
  const Strings sizes = each_of(entries.block_sizes, [](const int64_t size) { return std::to_string(size); });
  return join(sizes, separator);
}

std::string conf_lines(const std::vector<SlurmEntry>& entries, std::string_view key) {
  std::string text;
  for (const SlurmEntry& entry : entries) {
    text += fmt::format("{}{}={}", comment_on(entry, ""), key, entry.name);
    if (!entry.nodes.empty()) text += " Nodes=" + entry.nodes;
    if (!entry.children.empty()) text += " Switches=" + entry.children;
    text += '\n';
  }
  return text;
}

/// Everything is quoted: a name may look like a number, and a host list may start with a bracket.
std::string yaml_items(const std::vector<SlurmEntry>& entries, std::string_view key) {
  std::string text;
  for (const SlurmEntry& entry : entries) {
    text += fmt::format("{}      - {}: {}\n", comment_on(entry, "      "), key, to_json(entry.name));
    if (!entry.nodes.empty()) text += fmt::format("        nodes: {}\n", to_json(entry.nodes));
    if (!entry.children.empty()) text += fmt::format("        children: {}\n", to_json(entry.children));
  }
  return text;
}

}  // namespace

SlurmFile write_slurm_file(const Graph& graph, const SlurmStyle& style) {
  SlurmFile file{.text = kSlurmFileHeading};
  const SlurmEntries entries = lay_out_for_slurm(graph, style, file.warnings);
  switch (style.form) {
    case SlurmForm::kTree:
      file.text += conf_lines(entries.switches, "SwitchName");
      break;
    case SlurmForm::kBlock:
      file.text += fmt::format("{}BlockSizes={}\n", conf_lines(entries.blocks, "BlockName"),
                               listed_sizes(entries, ","));
      break;
    case SlurmForm::kYaml:
      file.text += fmt::format("---\n- topology: tree\n  cluster_default: {}\n  tree:\n    switches:\n{}",
                               entries.blocks.empty(), yaml_items(entries.switches, "switch"));
      if (entries.blocks.empty()) break;
      file.text += fmt::format(
          "- topology: block\n  cluster_default: true\n  block:\n    block_sizes: [{}]\n    blocks:\n{}",
          listed_sizes(entries, ", "), yaml_items(entries.blocks, "block"));
      break;
  }
  return file;
}

}  // namespace muster::topology
