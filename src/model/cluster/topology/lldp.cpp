#include "model/cluster/topology/lldp.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>
#include <set>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "logs/lines/line_splitter.h"
#include "model/cluster/topology/fold.h"
#include "model/cluster/topology/name_index.h"
#include "model/cluster/topology/tiers.h"

namespace muster::topology {
namespace {

/// lldpctl writes an object where there is one entry, and a list where there are several.
std::vector<Doc> one_or_many(const Doc& doc) { return doc.is_array() ? doc.items() : std::vector{doc}; }

void add_neighbours(const Doc& lldp, const std::string& host, Graph& graph) {
  for (const Doc& entry : one_or_many(lldp["interface"])) {
    for (const auto& [nic, seen] : entry.members()) {
      const Doc& port = seen["port"];
      const std::string id =
          port["id"]["type"].text() == "mac" ? port["descr"].text() : port["id"]["value"].text();
      // A switch that gives no name has its id in the name's place.
      if (id.empty() || seen["chassis"].has("id") || seen["chassis"].members().empty()) {
        graph.warnings.push_back(
            fmt::format("{} {}: its neighbour does not name itself and its port", host, nic));
        continue;
      }
      graph.neighbours.push_back(
          {{Port::Kind::kNode, host, nic}, {Port::Kind::kSwitch, seen["chassis"].members()[0].key, id}});
    }
  }
}

/// Switches and people abbreviate: Ethernet1/6, Eth1/6 and 1/6 are one port.
bool same_port(const Port& a, const Port& b) {
  const auto numbers = [](const Port& port) {
    return port.device.substr(std::min(port.device.find_first_of("0123456789"), port.device.size()));
  };
  return short_name(a.owner) == short_name(b.owner) && numbers(a) == numbers(b);
}

}  // namespace

std::optional<Graph> read_lldp(std::string_view text, std::string_view source) {
  static const RE2 sign(R"(\A\s*(?:\S+: )?\{\s*(?:\S+: +\{?\s*)*"lldp"\s*:)", RE2::Latin1);
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  std::map<std::string, std::string> by_host;
  LineSplitter splitter([&](Line& line) { by_host[std::string(line.host)].append(line.text) += '\n'; });
  splitter.feed(text);
  splitter.flush();
  Graph graph{.basis = Basis::kCables};
  Strings hosts;
  for (const auto& [named, json] : by_host) {
    if (trim(json).empty()) continue;
    const std::string& host = hosts.emplace_back(named.empty() ? host_of_file(source, "lldpctl") : named);
    with_context(source, [&] { check_node_name(host); });
    const Doc doc =
        parse_json(json, named.empty() ? std::string(source) : fmt::format("{}, host {}", source, host));
    if (doc["lldp"].is_array())
      throw InvalidInput("{}: this is lldpctl's json0; save `lldpctl -f json`", source);
    add_neighbours(doc["lldp"], host, graph);
  }
  graph.cluster = cluster_of(std::move(hosts));
  return graph;
}

void link_neighbours(Graph& graph) {
  if (!graph.links.empty() || graph.neighbours.empty()) return;
  std::set<std::string> names;
  for (const Link& link : graph.links = graph.neighbours) {
    if (names.insert(link.upper.owner).second) graph.switches.push_back({.name = link.upper.owner});
  }
  find_tiers(graph);
  fold_into_tree(graph);
}

std::string Miscabling::text() const {
  return fmt::format("{} is plugged into {}, and is planned for {}", planned->lower.label(), found->label(),
                     planned->upper.label());
}

std::vector<Miscabling> find_miscabled(const Network& network) {
  std::multimap<Port, const Port*> seen;
  for (const Link& link : network.neighbours) seen.emplace(link.lower, &link.upper);
  std::vector<Miscabling> wrong;
  for (size_t i = 0; i < network.links.size() && !seen.empty(); ++i) {
    const Link& link = network.links[i];
    // A port may hear several neighbours, such as its own NIC's firmware.
    const auto [first, last] = seen.equal_range(link.lower);
    if (first != last &&
        std::none_of(first, last, [&](const auto& one) { return same_port(*one.second, link.upper); }))
      wrong.push_back({&link, first->second});
  }
  return wrong;
}

}  // namespace muster::topology
