#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "logs/lines/scan.h"
#include "model/cluster/topology/slurm_entries.h"
#include "model/cluster/topology/slurm_readers.h"

namespace muster::topology {
namespace {

/// By the key that opens a line, the keys that may follow it. The later ones are scontrol's.
const std::map<std::string, Strings>& conf_keys() {
  static const std::map<std::string, Strings> keys = {
      {"switchname", {"Nodes", "Switches", "LinkSpeed", "Level"}},
      {"blockname", {"Nodes", "BlockIndex", "BlockSize"}},
      {"ringname", {"Nodes", "RingIndex", "RingSize"}},
      {"aggregatedblock", {"Nodes", "BlockIndex", "BlockSize"}},
      {"blocksizes", {}},
      {"blocklevels", {}}};
  return keys;
}

std::string_view take_conf_key(std::string_view& rest) {
  scan::take_blanks(rest);
  const std::string_view key = scan::take_while(rest, [](char c) { return c != '=' && !scan::is_blank(c); });
  scan::take_blanks(rest);
  return key;
}

std::string_view take_conf_value(std::string_view& rest) {
  // After "Nodes= " comes either its value or the next key.
  std::string_view ahead = rest;
  if (scan::take_blanks(ahead) && contains(scan::take_word(ahead), "=")) return {};
  scan::take_blanks(rest);
  if (!scan::take(rest, "\"")) return scan::take_word(rest);
  const std::string_view value = scan::take_while(rest, [](char c) { return c != '"'; });
  if (!scan::take(rest, "\"")) throw InvalidInput("a quote is not closed");
  return value;
}

/// The line's values by lower-case key, and in `opening` its first key.
std::map<std::string, std::string> read_conf_pairs(std::string_view rest, std::string& opening) {
  std::map<std::string, std::string> values;
  while (!trim(rest).empty()) {
    const std::string_view written = take_conf_key(rest);
    const std::string key = to_lower(written);
    if (key == "include")
      throw InvalidInput("Include is not followed; join the files, or give `scontrol show topology`");
    if (!scan::take(rest, "=")) throw InvalidInput("expected KEY=VALUE, found '{}'", written.substr(0, 80));
    if (values.empty()) opening = key;
    if (!conf_keys().contains(opening)) {
      throw InvalidInput("a line cannot start with '{}'; {}", written,
                         suggest(written, {"SwitchName", "BlockName", "BlockSizes", "RingName"}));
    }
    const Strings& valid = conf_keys().at(opening);
    // Later releases may print more, but a file's keys are all known.
    const bool printed =
        values.contains("level") || values.contains("blockindex") || values.contains("ringindex");
    if (!values.empty() && !printed &&
        std::ranges::none_of(valid, [&](const std::string& known) { return to_lower(known) == key; })) {
      throw InvalidInput("unknown key '{}'; {}", written, suggest(written, valid));
    }
    const std::string_view value = take_conf_value(rest);
    if (!printed && contains(value, "="))
      throw InvalidInput("a space is missing in '{}'", value.substr(0, 80));
    if (!values.try_emplace(key, value).second) throw InvalidInput("{} is given twice", written);
  }
  return values;
}

void add_conf_entry(std::string_view text, SlurmEntry entry, SlurmEntries& entries) {
  std::string opening;
  std::map<std::string, std::string> values = read_conf_pairs(text, opening);
  entry.name = values[opening];
  entry.children = values["switches"];
  // scontrol lists all the nodes below a switch of any level.
  if (values["level"].empty() || entry.children.empty()) entry.nodes = values["nodes"];
  if (entry.nodes == "(null)") entry.nodes.clear();
  if (opening == "switchname") entries.switches.push_back(entry);
  if (opening == "blockname") entries.blocks.push_back(entry);
  if (opening == "ringname") entries.others.push_back(entry);
  if (opening == "blocksizes") entries.block_sizes = parse_block_sizes(entry.name);
  const int64_t size = parse_int(values["blocksize"]).value_or(0);
  if (size > 0 && (entries.block_sizes.empty() || size > entries.block_sizes.back()))
    entries.block_sizes.push_back(size);
}

/// CycleCloud writes "# ClusterUUID and CliqueID: <uuid> <clique>" above a block.
std::string clique_in_comment(std::string_view line) {
  const auto words = split_words(scan::after(line, "ClusterUUID and CliqueID:"));
  if (words.empty() || contains(words[0], "N/A")) return "";
  return to_lower(words.size() > 1 ? fmt::format("{}.{}", words[0], words[1]) : std::string(words[0]));
}

}  // namespace

bool is_slurm_conf_line(std::string_view line) {
  const std::string key = to_lower(take_conf_key(line));
  return conf_keys().contains(key) && line.starts_with('=');
}

Graph read_slurm_conf(std::string_view text, std::string_view source) {
  SlurmEntries entries;
  SlurmEntry next;
  std::string joined;
  const std::vector<std::string_view> lines = split(text, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    if (std::string clique = clique_in_comment(lines[i]); !clique.empty()) next.meaning = std::move(clique);
    if (joined.empty()) next.line = static_cast<int>(i) + 1;
    const std::string_view code = lines[i].substr(0, lines[i].find('#'));
    const bool continues = trim(code).ends_with('\\');
    joined += continues ? code.substr(0, code.rfind('\\')) : code;
    if (continues && i + 1 < lines.size()) continue;
    try {
      if (!trim(joined).empty()) add_conf_entry(joined, std::exchange(next, {.line = next.line}), entries);
    } catch (const InvalidInput& error) {
      throw InvalidInput("{}: {}", place(source, next.line), error.what());
    }
    joined.clear();
  }
  read_meanings(text, entries);
  return graph_of(entries, source);
}

void apply_slurm_topology(std::string_view text, Cluster& cluster) {
  std::string entries;
  for (const std::string_view line : split(text, '\n'))
    entries += fmt::format("{}\n", is_slurm_conf_line(line) ? line : "");
  const Graph graph = read_slurm_conf(entries, "scontrol show topology");
  for (const Node& placed : graph.cluster.nodes()) {
    Node* node = cluster.find(placed.name);
    if (node == nullptr) continue;
    if (!placed.switches.empty()) node->switches = placed.switches;
    if (node->clique.empty()) node->clique = placed.clique;
  }
}

}  // namespace muster::topology
