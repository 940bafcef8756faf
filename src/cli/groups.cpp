#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/hostlist.h"
#include "cli/layout_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "cli/topology_flags.h"
#include "formats/doc/fields.h"
#include "formats/markup/text_page.h"
#include "model/cluster/inventory.h"
#include "model/groups/crossings.h"
#include "model/groups/group_map.h"

namespace muster::cli {
namespace {

Roster roster_of_inventory(const Arguments& arguments, int& ranks_each) {
  const Cluster cluster = arguments.has("--inventory")
                              ? topology::merge(read_source_files(arguments.all("--inventory"))).cluster
                              : read_inventory(arguments.value("--node-list"), "--node-list");
  Strings names = expand_hostlist(arguments.value("--node-list"));
  for (const Node& node : cluster.nodes()) {
    if (!arguments.has("--node-list") && node.gpus != 0) names.push_back(node.name);
  }
  if (names.empty())
    throw InvalidInput("the inventory has no node with a GPU; name the nodes with --node-list");
  Roster roster = roster_of_nodes(names, cluster, arguments);
  if (ranks_each == 0) ranks_each = cluster.find(roster.members[0].name)->gpus.value_or(0);
  return roster;
}

GroupMap map_of_flags(const Arguments& arguments) {
  const JobLayout layout = chosen_layout(arguments);
  const int world_size = count_flag(arguments, "--world-size", 1, kMaxWorldSize).value_or(0);
  int ranks_each = count_flag(arguments, "--ranks-per-node", 1, kMaxWorldSize).value_or(0);
  GroupMap map;
  if (arguments.has("--inventory") || arguments.has("--node-list"))
    map.roster = roster_of_inventory(arguments, ranks_each);
  std::vector<GangMember>& members = map.roster.members;
  if (members.empty() && world_size == 0)
    throw InvalidInput("give --world-size, or the nodes with --inventory or --node-list");
  const bool on_nodes = ranks_each > 0;
  if (ranks_each == 0)
    ranks_each = std::max<int>(1, world_size / std::max<int>(1, static_cast<int>(members.size())));
  if (world_size % ranks_each != 0)
    throw InvalidInput("{} ranks are no whole number of nodes with {} each", world_size, ranks_each);
  const size_t needed = world_size > 0 ? world_size / ranks_each : members.size();
  if (!members.empty() && (needed > members.size() || (!on_nodes && needed != members.size())))
    throw InvalidInput("{} ranks with {} on each node take {}, and there are {}", world_size, ranks_each,
                       count_of(needed, "node"), members.size());
  for (size_t i = members.size(); i < needed; ++i)
    members.push_back({.name = on_nodes ? fmt::format("node{}", i) : ""});
  members.resize(needed);
  assign_ranks_in_blocks(map.roster, ranks_each);
  map.tree = build_tree(layout, map.roster);
  return map;
}

GroupMap map_of_file(const Arguments& arguments) {
  for (const std::string& name : arguments.names()) {
    if (!contains(Strings{"--map", "--output", "--all"}, name))
      throw InvalidInput("a map has its own groups and nodes; leave out {}", name);
  }
  const std::string source = input_name(arguments.value("--map"));
  GroupMap map = read_map(read_file(arguments.value("--map")), source);
  if (!map.refused.empty()) throw InvalidInput("{}: {}", source, map.refused);
  if (!map.obstacle.empty()) throw CouldNotTest(map.obstacle);
  if (!map.awaited.empty()) throw CouldNotTest("the map still waits for " + brief_list(map.awaited));
  return map;
}

/// For node, clique and switch, where the map knows of them: the groups that lie in more than one.
std::vector<std::pair<std::string, Ranks>> crossings_of(const GroupKind& kind, const Roster& roster) {
  const std::vector<Spread> spreads = spreads_of(kind, roster);
  std::vector<std::pair<std::string, Ranks>> crossings;
  for (const auto& [place, count] :
       {std::pair("node", &Spread::nodes), {"clique", &Spread::cliques}, {"switch", &Spread::switches}}) {
    if (std::ranges::count(spreads, 0, count) == std::ssize(spreads)) continue;
    Ranks& groups = crossings.emplace_back(place, Ranks()).second;
    for (int i = 0; i < std::ssize(spreads); ++i) {
      if (spreads[i].*count > 1) groups.push_back(i);
    }
  }
  return crossings;
}

Doc groups_as_json(const GroupMap& map) {
  Doc groups = Doc::object();
  Doc crossing = Doc::object();
  for (const GroupKind& kind : map.tree.kinds) {
    Doc& list = groups.add(kind.name, Doc::array());
    for (const RankGroup& group : kind.groups) list.push(to_doc(group.ranks));
    Doc& own = crossing.add(kind.name, Doc::object());
    for (const auto& [place, indices] : crossings_of(kind, map.roster)) own.add(place, to_doc(indices));
  }
  Doc doc =
      Doc::object({{"worldSize", map.tree.world_size}, {"kinds", map_to_doc({.tree = map.tree})["kinds"]}});
  doc.add("groups", std::move(groups));
  doc.add("crossing", std::move(crossing));
  doc.add("warnings", to_doc(doubts_about_groups(map.tree, map.roster)));
  return doc;
}

void show_kind(TextPage& page, const GroupMap& map, const GroupKind& kind, size_t most) {
  const auto crossings = crossings_of(kind, map.roster);
  std::string title = fmt::format("{}: {}{}, {}", kind.name, count_of(kind.groups.size(), "group"),
                                  kind.parent.empty() ? "" : " within " + kind.parent,
                                  kind.tested ? name_of(kind.traffic.collective) : "not tested");
  if (kind.traffic.bytes > 0) title += " of " + format_bytes(kind.traffic.bytes);
  if (!kind.traffic.threshold.empty()) title += ", " + kind.traffic.threshold;
  for (const auto& [place, groups] : crossings)
    title += fmt::format("; {} across a {}", groups.size(), place);
  page.heading(title);

  const std::vector<int> holder = member_of_rank(map.roster);
  std::vector<Strings> rows;
  for (size_t i = 0; i < std::min(kind.groups.size(), most); ++i) {
    std::set<std::string> nodes;
    for (const int rank : kind.groups[i].ranks) {
      const GangMember& member = map.roster.members[holder[rank]];
      if (!member.name.empty()) nodes.insert(member.node.empty() ? member.name : member.node);
    }
    Strings crossed;
    for (const auto& [place, groups] : crossings) {
      if (std::ranges::binary_search(groups, static_cast<int>(i))) crossed.push_back(place);
    }
    rows.push_back({kind.name_of_group(i), "ranks " + format_ranks(kind.groups[i].ranks)});
    if (!nodes.empty()) rows.back().push_back(brief_hostlist({nodes.begin(), nodes.end()}));
    if (!crossed.empty()) rows.back().push_back("crosses " + join(crossed, ", "));
  }
  page.table(2, rows);
  if (kind.groups.size() > most)
    page.line(2, fmt::format("and {} more; --all lists them", kind.groups.size() - most));
}

int show_groups(const Arguments& arguments) {
  const GroupMap map = arguments.has("--map") ? map_of_file(arguments) : map_of_flags(arguments);
  if (wants_json(arguments)) {
    print_json(groups_as_json(map));
    return kExitPassed;
  }
  TextPage page(false);
  page.line(0, count_of(map.tree.world_size, "rank") +
                   (map.roster.source.empty() ? "" : ", placed by " + map.roster.source));
  for (const GroupKind& kind : map.tree.kinds)
    show_kind(page, map, kind, arguments.has("--all") ? kind.groups.size() : 8);
  print_result(page.take());
  for (const std::string& doubt : doubts_about_groups(map.tree, map.roster)) print_notice("warning: ", doubt);
  return kExitPassed;
}

}  // namespace

Subcommand groups_command() {
  std::vector<Parameter> parameters = {
      value_flag("--world-size", "N", "The job's ranks (default all that the nodes hold)"),
      value_flag("--ranks-per-node", "N", "Shows which groups cross a node (default its GPUs)"),
      list_flag("--inventory", "FILE", "Shows which groups cross a clique or a switch"),
      value_flag("--node-list", "LIST", "The job's nodes, in the order of their ranks"),
      value_flag("--map", "FILE", "Shows a gang's map, in place of all other flags"),
      switch_flag("--all", "Lists every group, and not eight of each kind"),
      output_parameter()};
  append(parameters, layout_parameters());
  return {.name = "groups",
          .summary = "Show the groups of ranks that a job forms, and which cross a node, clique or switch",
          .parameters = std::move(parameters),
          .run = show_groups,
          .examples =
              "Examples:\n"
              "  muster groups --framework megatron --world-size 64 --tp 4 --pp 2 --ranks-per-node 8\n"
              "  muster groups --group 'ep=rank / 32' --inventory nodes.json\n"
              "  muster groups --command \"$(cat train.sh)\" --world-size 512"};
}

}  // namespace muster::cli
