#include "model/cluster/node_table.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/doc/parse.h"
#include "model/cluster/csv_rows.h"
#include "model/cluster/host_file.h"
#include "model/cluster/slurm_fields.h"

namespace muster {
namespace {

/// Gathers nodes that may be listed several times, as sinfo does for each partition.
class NodeList {
 public:
  /// `fields` are by their names in lower case.
  void add(const std::string& hosts, const Labels& fields, bool of_slurm) {
    for (const std::string& name : expand_hostlist(hosts)) {
      check_node_name(name);
      Node& node = nodes_[name];
      node.name = name;
      for (const auto& [key, value] : fields) set(node, key, value, of_slurm);
    }
    if (nodes_.size() > kMaxHostlistNames) throw InvalidInput("more than {} hosts", kMaxHostlistNames);
  }

  std::vector<Node> take() {
    return each_of<Node>(nodes_, [](const auto& entry) { return entry.second; });
  }

 private:
  static void set(Node& node, const std::string& key, const std::string& value, bool of_slurm) {
    if (value.empty() || value == "<none>" || key.empty()) return;
    if (of_slurm) {
      if (key == "state" && slurm::is_down(value)) node.not_ready = "Slurm has it as " + value;
      node.cordoned |= key == "state" && (slurm::is_drained(value) || contains(to_lower(value), "maint"));
      if (const int gpus = key == "gres" ? slurm::count_gpus(value) : 0; gpus > 0)
        add_host_label(node.labels, "gpus", std::to_string(std::min(gpus, 4095)));
      return;
    }
    if (key == "status" && value.starts_with("NotReady")) node.not_ready = "it is NotReady";
    // A spreadsheet may write 8 as 8.0.
    const double gpus = key == "gpu" || key == "gpus" ? parse_double(value).value_or(-1) : -1;
    const bool is_count = gpus >= 0 && gpus < 4096 && gpus == std::floor(gpus);
    add_host_label(node.labels, is_count ? "gpus" : key,
                   is_count ? std::to_string(std::lround(gpus)) : value);
  }

  std::map<std::string, Node> nodes_;
};

/// Takes off what may stand above a heading: comments, the date of `sinfo -l`, and a spreadsheet's title.
int skip_to_heading(std::string_view& text) {
  static const RE2 above(R"((?:[ \t]*(?:#.*|\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4} *)?\n)*)", RE2::Latin1);
  static const RE2 title(
      R"re(((?:.*\n){0,5}?)(?:[^\n=#]*[,;\t] *"?(?i:(?:host|node)(?: ?name)?|name|server)"?[,;\t\n])re"
      R"re(|"?(?i:(?:host|node)(?: ?name)?|name|server)"?[,;\t]))re",
      RE2::Latin1);
  re2::StringPiece rest = text;
  RE2::Consume(&rest, above);
  re2::StringPiece lines;
  if (re2::StringPiece ahead = rest; RE2::Consume(&ahead, title, &lines)) rest.remove_prefix(lines.size());
  const auto skipped = std::ranges::count(text.substr(0, text.size() - rest.size()), '\n');
  text = rest;
  return static_cast<int>(skipped);
}

std::vector<Strings> rows_of(std::string_view text, std::string_view heading, std::string_view source) {
  if (heading.find_first_of(",;\t") != std::string_view::npos) return read_csv_rows(text, source);
  const bool has_bars = contains(heading, "|");
  return each_of<Strings>(split(text, '\n'), [&](std::string_view line) {
    return each_of<std::string>(has_bars ? split(line, '|') : split_words(line),
                                [](std::string_view cell) { return std::string(trim(cell)); });
  });
}

}  // namespace

std::optional<std::vector<Node>> read_node_table(std::string_view text, std::string_view source) {
  // A host may be called "node", but hardly beside a comma, or in capitals.
  static const RE2 names(
      R"re((?:^|[\s,;|"])(?:(?i:node ?list|(?:host|node)[ _]?names?)|NAME|NODE|HOST)(?:$|[\s,;|"])|)re"
      R"re(^"?(?i:name|node|host|server)"? *[,;\t|]|[,;\t|] *"?(?i:name|node|host|server)"?(?:$|[,;\t|]))re",
      RE2::Latin1);
  static const RE2 capitals(R"([A-Z][A-Z_()/:%-]+(?:[ \t]+[A-Z][A-Z_()/:%-]+)+)", RE2::Latin1);
  const int skipped = skip_to_heading(text);
  const std::string_view heading = trim(text.substr(0, text.find('\n')));
  if (heading.find_first_of("=[#") != std::string_view::npos) return std::nullopt;
  const bool has_names = RE2::PartialMatch(heading, names);
  if (!has_names && !RE2::FullMatch(heading, capitals)) return std::nullopt;

  const std::vector<Strings> rows = rows_of(text, heading, source);
  Strings columns = each_of<std::string>(rows[0], to_lower);
  for (std::string& column : columns) std::erase_if(column, [](char c) { return c == ' ' || c == '_'; });
  size_t named = columns.size();
  for (const char* name :
       {"nodelist", "hostnames", "hostname", "nodename", "node", "host", "name", "server"}) {
    if (named == columns.size())
      named = static_cast<size_t>(std::ranges::find(columns, name) - columns.begin());
  }
  if (!has_names || named == columns.size() || contains(columns, "jobid")) {
    throw InvalidInput(
        "{}: the table headed '{}' is no list of nodes: it needs a column NAME, HOSTNAME or NODELIST", source,
        printable(heading.substr(0, 120)));
  }
  const bool of_slurm = columns[named] == "nodelist" || columns[named] == "hostnames";
  NodeList nodes;
  for (size_t i = 1; i < rows.size(); ++i) {
    Strings row = rows[i];
    if (std::ranges::all_of(row, &std::string::empty) || row[0].starts_with('#') || row == rows[0]) continue;
    // `sinfo -R` begins with a reason of several words.
    if (columns[0] == "reason" && row.size() > columns.size())
      row.erase(row.begin(), row.end() - std::ssize(columns));
    // sinfo lists a partition that has no nodes.
    if (of_slurm && row.size() == named) continue;
    with_context(place(source, skipped + static_cast<int>(i) + 1), [&] {
      if (row.size() <= named || row[named].empty()) throw InvalidInput("the row has no {}", rows[0][named]);
      if (to_lower(row[named]) == "total") return;
      if (split_words(row[named]).size() > 1)
        throw InvalidInput("'{}' is not a node's name", printable(row[named]));
      Labels fields;
      for (size_t at = 0; at < std::min(row.size(), columns.size()); ++at) {
        if (at != named) fields[columns[at]] = row[at];
      }
      nodes.add(row[named], fields, of_slurm);
    });
  }
  return nodes.take();
}

std::optional<std::vector<Node>> read_slurm_nodes(std::string_view text, std::string_view source) {
  static const RE2 sign(R"((?m)^[ \t]*NodeName=)");
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  NodeList nodes;
  std::string hosts;
  Labels defaults;
  Labels fields;
  const auto finish = [&] {
    if (hosts == "DEFAULT") defaults = fields;
    if (hosts != "DEFAULT") with_context(source, [&] { nodes.add(hosts, fields, true); });
    fields = defaults;
    hosts.clear();
  };
  for (const std::string_view line : split(text, '\n')) {
    // scontrol indents the further lines of a node.
    if (!hosts.empty() && (!line.starts_with(' ') || trim(line).starts_with("NodeName="))) finish();
    for (const std::string_view word : split_words(line.substr(0, line.find('#')))) {
      const std::string key = to_lower(word.substr(0, word.find('=')));
      if (key == "nodename") hosts = word.substr(std::min(key.size() + 1, word.size()));
      if (!hosts.empty() && key.size() < word.size()) fields[key] = word.substr(key.size() + 1);
    }
  }
  finish();
  return nodes.take();
}

}  // namespace muster
