#include "model/cluster/topology/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/hostlist.h"
#include "model/cluster/topology/cabling.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/lldp.h"
#include "model/cluster/topology/port_counters.h"

namespace muster::topology {
namespace {

/// How often each value occurs.
template <class Value>
struct Census {
  std::map<Value, int> counts;
  int total = 0;

  void add(const Value& value, int count = 1) {
    counts[value] += count;
    total += count;
  }
  /// Of two that are equally common, the greater.
  Value commonest() const {
    return std::max_element(counts.rbegin(), counts.rend(),
                            [](auto& a, auto& b) { return a.second < b.second; })
        ->first;
  }
};

struct LinkRate {
  double gigabits = 0;
  int width = 0;
  std::string speed;

  explicit LinkRate(const Link& link)
      : gigabits(link.width * lane_rate(link.speed)), width(link.width), speed(link.speed) {}
  std::string text() const { return fmt::format("{}x{}", width, speed); }
  auto operator<=>(const LinkRate&) const = default;
};

bool is_loop(const Link& link) { return link.lower.on_switch() && link.lower.owner == link.upper.owner; }

/// A link's peers are those of its kind, to hosts or between switches, at its own switches. So a fabric of
/// two generations is not at fault, and neither is a kind of NIC that is slower on every host.
void check_rates(const Network& graph, GraphReview& result) {
  constexpr int kFewestPeers = 3;
  std::map<std::pair<bool, std::string>, Census<LinkRate>> at_switch;
  std::map<bool, Census<LinkRate>> anywhere;
  std::map<std::string, Census<LinkRate>> of_nic;
  std::vector<const Link*> rated;
  for (const Link& link : graph.links) {
    if (link.width <= 0 || is_loop(link)) continue;
    const bool trunk = link.lower.on_switch();
    rated.push_back(&link);
    anywhere[trunk].add(LinkRate(link));
    at_switch[{trunk, link.upper.owner}].add(LinkRate(link));
    if (trunk) at_switch[{trunk, link.lower.owner}].add(LinkRate(link));
    if (!trunk) of_nic[link.lower.device].add(LinkRate(link));
  }
  std::map<std::string, Strings> slower_kinds;
  for (const Link* link : rated) {
    const bool trunk = link->lower.on_switch();
    const LinkRate own(*link);
    const auto is_below = [&](const LinkRate& other) {
      return own.gigabits > 0 ? own.gigabits < other.gigabits : own.width < other.width;
    };
    Census<LinkRate> peers = at_switch.at({trunk, link->upper.owner});
    if (trunk) {
      for (const auto& [rate, count] : at_switch.at({trunk, link->lower.owner}).counts)
        peers.add(rate, rate == own ? count - 1 : count);
    }
    const LinkRate usual = (peers.total >= kFewestPeers ? peers : anywhere.at(trunk)).commonest();
    const Census<LinkRate>* kind = trunk ? nullptr : &of_nic.at(link->lower.device);
    const bool like_its_kind =
        kind != nullptr && kind->counts.at(own) >= kFewestPeers && kind->commonest() == own;
    if (const bool is_odd = is_below(usual) && !like_its_kind; is_odd || link->could_be) {
      const std::string could_be = link->could_be.value_or("");
      const bool narrow = is_odd ? own.width < usual.width : contains(could_be, "X");
      result.flaws.push_back(
          {trunk ? "uplink" : "link", link->lower.owner, narrow ? "NarrowLink" : "SlowLink",
           fmt::format("{} to {} runs at {}, and {}", link->lower.text(), link->upper.text(), own.text(),
                       is_odd ? "its peers at " + usual.text() : "both ends can do " + could_be),
           link->upper.label(), link - graph.links.data()});
    } else if (const LinkRate most = anywhere.at(trunk).commonest(); is_below(most)) {
      slower_kinds[fmt::format("{} links at {}, where most are at {}", trunk ? "switch" : "host", own.text(),
                               most.text())]
          .push_back(link->upper.owner);
    }
  }
  for (const auto& [what, switches] : slower_kinds)
    result.warnings.push_back(fmt::format("{} has {}", brief_hostlist(switches), what));
}

void check_states(const Graph& graph, GraphReview& result) {
  for (const Link& link : graph.links) {
    if (!link.state) continue;
    result.flaws.push_back(
        {link.lower.on_switch() ? "uplink" : "link", link.lower.owner, "PortNotActive",
         fmt::format("{} to {} is in the state {}, and carries nothing until a subnet manager brings it up",
                     link.lower.text(), link.upper.text(), *link.state),
         link.upper.label()});
  }
}

/// A dead cable is not listed at all, so it shows only as one too few. A switch with less below it may have
/// fewer by design.
void check_uplinks(const Graph& graph, GraphReview& result) {
  std::map<std::string_view, int> tiers;
  for (const Switch& one : graph.switches) tiers[one.name] = one.tier;
  std::map<std::string_view, int> uplinks;
  std::map<std::string_view, int> downlinks;
  for (const Link& link : graph.links) {
    if (link.width <= 0 || !link.upper.on_switch()) continue;
    if (link.lower.on_switch() && tiers.at(link.lower.owner) >= tiers.at(link.upper.owner)) continue;
    ++downlinks[link.upper.owner];
    if (link.lower.on_switch()) ++uplinks[link.lower.owner];
  }
  std::map<int, Census<int>> by_tier;
  std::map<std::pair<int, int>, int> most_downlinks;
  for (const auto& [name, count] : uplinks) {
    by_tier[tiers.at(name)].add(count);
    int& most = most_downlinks[{tiers.at(name), count}];
    most = std::max(most, downlinks[name]);
  }
  for (const auto& [name, count] : uplinks) {
    const Census<int>& peers = by_tier.at(tiers.at(name));
    const int usual = peers.commonest();
    if (count >= usual || 2 * peers.counts.at(usual) <= peers.total) continue;
    std::string message = fmt::format("{} has {}, and most switches of its tier have {}", name,
                                      count_of(count, "uplink"), usual);
    if (int64_t{downlinks[name]} * usual > int64_t{most_downlinks[{tiers.at(name), usual}]} * count) {
      result.flaws.push_back({"uplink", std::string(name), "MissingUplink", std::move(message)});
    } else {
      result.warnings.push_back(message + "; it also has less below it");
    }
  }
}

void check_rails(const Graph& graph, GraphReview& result) {
  std::map<std::string_view, std::string_view> groups;
  for (const Switch& one : graph.switches) groups[one.name] = one.group;
  std::map<std::string, int> rails;
  std::set<std::string> looped;
  std::set<Port> nics;
  std::set<std::string> namesakes;
  for (const Link& link : graph.links) {
    if (is_loop(link)) looped.insert(link.lower.owner);
    const Node* node = link.lower.kind == Port::Kind::kNode ? graph.cluster.find(link.lower.owner) : nullptr;
    if (node == nullptr || (link.upper.number == 0 && link.upper.device.empty()) || !link.upper.on_switch())
      continue;
    ++rails[node->name];
    if (!nics.insert(link.lower).second) namesakes.insert(node->name);
    if (node->switches.empty() || groups.at(link.upper.owner) == node->switches[0]) continue;
    result.warnings.push_back(
        fmt::format("{} is cabled to {}, apart from the node's other links, which go to {}",
                    link.lower.text(), link.upper.text(), node->switches[0]));
  }
  for (const std::string& name : looped) result.warnings.push_back(name + " is cabled to itself");
  for (const std::string& name : namesakes)
    result.warnings.push_back("several hosts seem to call themselves " + name);
  if (rails.empty()) return;
  Census<int> census;
  for (const auto& [node, count] : rails) census.add(count);
  const int usual = census.commonest();
  Strings short_of_rails;
  for (const Node& node : graph.cluster.nodes()) {
    if (rails[node.name] < usual) short_of_rails.push_back(node.name);
  }
  if (short_of_rails.empty()) return;
  result.warnings.push_back(fmt::format("most nodes have {}, but fewer are known of {}",
                                        count_of(usual, "link"), brief_hostlist(short_of_rails)));
}

/// Counters add up from their last reset, so one reading is a hint and no proof.
void report_port_errors(const Graph& graph, GraphReview& result) {
  if (graph.port_errors.empty() || graph.counter_readings > 1) return;
  const PortIndex index(graph);
  for (const PortErrors& errors : graph.port_errors) {
    const std::string counters = error_counters_in(errors.counters);
    if (counters.empty()) continue;
    std::string where = Port{Port::Kind::kSwitch, errors.description, "", errors.port}.text();
    if (const std::optional<PortIndex::End> end = index.find(errors)) {
      const Link& link = graph.links[end->link];
      where = fmt::format("{}, to {},", (end->upper ? link.upper : link.lower).text(),
                          (end->upper ? link.lower : link.upper).text());
    }
    result.warnings.push_back(fmt::format("{} has counted errors: {}", where, counters));
  }
}

}  // namespace

std::vector<Flaw> find_slow_links(const Network& network) {
  GraphReview result;
  check_rates(network, result);
  return result.flaws;
}

GraphReview review(const Graph& graph) {
  GraphReview result{.flaws = check_cliques(graph), .warnings = graph.warnings};
  check_rates(graph, result);
  check_states(graph, result);
  check_uplinks(graph, result);
  check_rails(graph, result);
  report_port_errors(graph, result);
  for (const Miscabling& wrong : find_miscabled(graph))
    result.flaws.push_back({"link", wrong.planned->lower.owner, "Miscabled", wrong.text()});
  std::ranges::stable_sort(result.flaws, natural_less, &Flaw::name);
  return result;
}

}  // namespace muster::topology
