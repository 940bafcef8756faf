#include "model/cluster/topology/cable_plan.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/ipv4.h"
#include "model/cluster/csv_rows.h"
#include "model/cluster/topology/fold.h"
#include "model/cluster/topology/tiers.h"

namespace muster::topology {
namespace {

/// By the column's name in lower case and without spaces, its position.
using Columns = std::map<std::string, size_t>;

Columns columns_of(const Strings& heading) {
  Columns columns;
  for (size_t i = 0; i < heading.size(); ++i) {
    std::string name = to_lower(heading[i]);
    std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    columns.try_emplace(name, i);
  }
  for (const char* needed : {"device", "port", "peer", "peerport"}) {
    if (!columns.contains(needed))
      throw InvalidInput("a cable plan needs the columns device, port, peer and peerPort");
  }
  return columns;
}

Port port_of(const Strings& row, const Columns& columns, const char* owner, const char* port,
             const char* address) {
  const auto cell = [&](const char* name) {
    const auto column = columns.find(name);
    return column != columns.end() && column->second < row.size() ? row[column->second] : "";
  };
  Port end{Port::Kind::kSwitch, cell(owner), cell(port)};
  if (end.owner.empty() || end.device.empty())
    throw InvalidInput("a cable needs a device and a port at each end");
  if (const std::string given = cell(address); !given.empty()) {
    end.address = given.substr(0, given.find('/'));
    // Paths are traced over IPv4 only.
    if (contains(given, ":")) end.address.reset();
    if (end.address && !parse_ipv4(*end.address))
      throw InvalidInput("'{}' is not an IP address", printable(given));
  }
  return end;
}

void set_hosts(Graph& plan, const std::set<std::string>& hosts) {
  std::set<std::string> switches;
  for (Link& link : plan.links) {
    for (Port* port : {&link.lower, &link.upper}) {
      port->kind = hosts.contains(port->owner) ? Port::Kind::kNode : Port::Kind::kSwitch;
      if (port->on_switch()) switches.insert(port->owner);
    }
  }
  plan.switches = each_of<Switch>(switches, [](const std::string& name) { return Switch{.name = name}; });
  plan.cluster = cluster_of({hosts.begin(), hosts.end()});
  find_tiers(plan);
  fold_into_tree(plan);
}

/// The devices whose ports all pass `test`.
std::set<std::string> devices_with_only(const Graph& plan,
                                        const std::function<bool(const Port& own, const Port& far)>& test) {
  std::set<std::string> passed;
  std::set<std::string> failed;
  for (const Link& link : plan.links) {
    (test(link.lower, link.upper) ? passed : failed).insert(link.lower.owner);
    (test(link.upper, link.lower) ? passed : failed).insert(link.upper.owner);
  }
  std::erase_if(passed, [&](const std::string& device) { return failed.contains(device); });
  return passed;
}

}  // namespace

std::optional<Graph> read_cable_plan(std::string_view text, std::string_view source) {
  // Spreadsheets separate by what the locale leaves free, and may put a title or "sep=;" above the heading.
  static const RE2 heading(
      R"(\A((?:.*\n){0,5}?)(?i:(?:.*[,;\t])? *"?peer(?:[ _-]?port)?"? *(?:[,;\t]|\r?\n)))", RE2::Latin1);
  static const RE2 nic(
      R"((?i)(?:eth|en[opsx]|ib[ps]?|rail|rdma|roce|mlx|bond|nic|hca|gpu|net|data)[\w.-]*\d[\w.-]*)");
  std::string title;
  if (!RE2::PartialMatch(text, heading, &title)) return std::nullopt;
  text.remove_prefix(title.size());
  const std::vector<Strings> rows = read_csv_rows(text, source);
  const Columns columns = with_context(source, [&] { return columns_of(rows[0]); });
  Graph plan{.basis = Basis::kCables, .guesses_hosts = true};
  std::map<std::string, std::string> far_ends;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (std::ranges::all_of(rows[i], &std::string::empty) || rows[i][0].starts_with('#')) continue;
    with_context(fmt::format("{}: row {}", source, i + 1 + std::ranges::count(title, '\n')), [&] {
      Link link{port_of(rows[i], columns, "device", "port", "address"),
                port_of(rows[i], columns, "peer", "peerport", "peeraddress")};
      bool is_new = false;
      for (const auto& [own, far] :
           {std::pair(link.lower.label(), link.upper.label()), {link.upper.label(), link.lower.label()}}) {
        const auto [known, added] = far_ends.try_emplace(own, far);
        if (known->second != far)
          throw InvalidInput("{} is cabled to both {} and {}", own, known->second, far);
        is_new = added;
      }
      // A plan may list each cable from both ends.
      if (is_new) plan.links.push_back(std::move(link));
    });
  }
  std::set<std::string> hosts = devices_with_only(plan, [](const Port& own, const Port& /*far*/) {
    return RE2::FullMatch(own.device, nic) && !to_lower(own.device).starts_with("ethernet");
  });
  for (const std::string& host : hosts) with_context(source, [&] { check_node_name(host); });
  if (hosts.empty())
    plan.warnings.push_back(fmt::format("{}: give --hosts, to say which of its devices are hosts", source));
  set_hosts(plan, hosts);
  return plan;
}

void choose_hosts(Graph& plan, const std::function<bool(const std::string&)>& is_node) {
  std::set<std::string> hosts;
  std::set<std::string> nics;
  for (const Link& link : plan.links) {
    for (const Port* port : {&link.lower, &link.upper}) {
      if (!is_node(port->owner)) continue;
      hosts.insert(port->owner);
      nics.insert(port->device);
    }
  }
  // A host that is left out of the run would otherwise pass for a spine.
  hosts.merge(devices_with_only(plan, [&](const Port& own, const Port& far) {
    return nics.contains(own.device) && !nics.contains(far.device);
  }));
  plan.warnings.clear();
  set_hosts(plan, hosts);
}

}  // namespace muster::topology
