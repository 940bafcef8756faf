#include "model/cluster/topology/cabling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "logs/lines/scan.h"
#include "model/cluster/topology/fold.h"
#include "model/cluster/topology/tiers.h"

namespace muster::topology {
namespace {

constexpr std::array<std::pair<std::string_view, double>, 9> kLaneRates = {{{"SDR", 2.5},
                                                                            {"DDR", 5},
                                                                            {"QDR", 10},
                                                                            {"FDR10", 10.3125},
                                                                            {"FDR", 14.0625},
                                                                            {"EDR", 25.78125},
                                                                            {"HDR", 53.125},
                                                                            {"NDR", 106.25},
                                                                            {"XDR", 212.5}}};

/// "MF0;<name>:<model>/U1" gives the name, and "MF0;<name>:<model>/L01/U1", a director's card, <name>-L01.
std::string switch_name_in(std::string_view description) {
  std::string name;
  if (scan::take(description, "MF0;")) {
    const std::vector<std::string_view> parts = split(scan::after(description, ":"), '/');
    name = description.substr(0, description.find(':'));
    if (parts.size() > 2) name += fmt::format("-{}", parts[1]);
    return name;
  }
  for (const std::string_view word : split_words(description))
    name += fmt::format("{}{}", name.empty() ? "" : "-", word);
  return name;
}

/// Hosts set an adapter's description to "<host> <device>". One that never did shows the maker's words.
std::optional<Port> host_in(std::string_view description) {
  const std::vector<std::string_view> words = split_words(description);
  if (words.empty() || words.size() > 2 || std::ranges::none_of(words.back(), scan::is_digit))
    return std::nullopt;
  const std::string_view host = words[0];
  const bool is_part_number = host.starts_with("MT") && parse_int(host.substr(2));
  if (is_part_number || host.starts_with("localhost") || host.starts_with('-') || host.size() > 253 ||
      !std::ranges::all_of(host, scan::is_host_char)) {
    return std::nullopt;
  }
  return Port{Port::Kind::kNode, std::string(host), words.size() == 2 ? std::string(words[1]) : ""};
}

/// SHARP's engine, which sits inside a switch.
bool is_aggregation_node(const Cabling::Device& device) {
  return contains(device.description, "Aggregation Node");
}

}  // namespace

double lane_rate(std::string_view speed) {
  const auto* known = std::ranges::find(kLaneRates, speed, [](const auto& entry) { return entry.first; });
  return known == kLaneRates.end() ? 0 : known->second;
}

std::string speed_at(double rate) {
  for (const auto& [speed, known] : kLaneRates) {
    if (std::abs(known - rate) < 0.1 * known) return std::string(speed);
  }
  return "";
}

std::string normal_guid(std::string_view digits) { return fmt::format("0x{:0>16}", to_lower(digits)); }

void Cabling::describe(const std::string& key, const Device& device) {
  Device& known = devices_[key];
  known.is_switch |= device.is_switch;
  known.has_record |= device.has_record;
  if (known.description.empty()) known.description = trim(device.description);
  if (known.guid.empty()) known.guid = device.guid;
  if (!known.lid) known.lid = device.lid;
}

void Cabling::connect(End a, End b, int width, const std::string& speed, const std::string& could_be,
                      const std::string& state) {
  if (b < a) std::swap(a, b);
  Rate& rate = cables_[{std::move(a), std::move(b)}];
  if (width > 0 && (rate.width == 0 || width < rate.width)) rate.width = width;
  if (lane_rate(speed) > 0 && (rate.speed.empty() || lane_rate(speed) < lane_rate(rate.speed)))
    rate.speed = speed;
  if (!could_be.empty()) rate.could_be = could_be;
  if (!state.empty()) rate.state = state;
}

void Cabling::note_stray_line(std::string_view line) {
  if (contains(line, "ibwarn") || contains(line, "iberror") || contains(line, "bad status"))
    complaints_.emplace_back(trim(line).substr(0, 200));
}

std::map<std::string, Port> Cabling::name_devices(Graph& graph, std::string_view source) const {
  std::map<std::string, Port> ports;
  std::map<Port, std::set<std::string>> bearers;
  for (const auto& [key, device] : devices_) {
    if (!device.is_switch && is_aggregation_node(device)) continue;
    const Port unnamed{Port::Kind::kAdapter, device.description, device.guid.empty() ? key : device.guid};
    ports[key] = device.is_switch ? Port{Port::Kind::kSwitch, switch_name_in(device.description)}
                                  : host_in(device.description).value_or(unnamed);
    bearers[ports[key]].insert(key);
  }
  size_t unnamed = 0;
  std::set<std::string> names;
  for (auto& [key, port] : ports) {
    const Device& device = devices_.at(key);
    if (!device.guid.empty()) port.address = device.guid;
    port.lid = device.lid;
    unnamed += port.kind == Port::Kind::kAdapter ? 1 : 0;
    if (!device.is_switch) continue;
    if (port.owner.empty() || bearers[port].size() > 1)
      port.owner = fmt::format("{}-{}", port.owner.empty() ? "switch" : port.owner,
                               device.guid.empty() ? key : device.guid);
    while (!names.insert(port.owner).second) port.owner += '_';
    graph.switches.push_back({.name = port.owner, .id = device.guid});
  }
  if (unnamed > 0) {
    graph.warnings.push_back(
        fmt::format("{}: no host is named by {}; rdma-ndd, on each host, sets an adapter's description to "
                    "'<host> <device>'",
                    source, count_of(unnamed, "adapter")));
  }
  return ports;
}

Graph Cabling::finish(std::string_view source) const {
  Graph graph{.basis = Basis::kCables};
  if (!complaints_.empty()) {
    graph.warnings.push_back(fmt::format("{}: the scan met {}, so parts may be missing: {}", source,
                                         count_of(complaints_.size(), "error"), complaints_[0]));
  }
  const std::map<std::string, Port> ports = name_devices(graph, source);
  Strings hosts;
  size_t unrecorded = 0;
  for (const auto& [key, port] : ports) {
    if (port.kind == Port::Kind::kNode) hosts.push_back(port.owner);
    unrecorded += devices_.at(key).has_record ? 0 : 1;
  }
  if (unrecorded > 0) {
    graph.warnings.push_back(
        fmt::format("{}: it may be cut short: there is no record of {} that cables lead to", source,
                    count_of(unrecorded, "device")));
  }
  for (const auto& [ends, rate] : cables_) {
    if (!ports.contains(ends.first.key) || !ports.contains(ends.second.key)) continue;
    Link& link = graph.links.emplace_back(Link{ports.at(ends.first.key), ports.at(ends.second.key),
                                               rate.width, rate.speed, rate.could_be, rate.state});
    link.lower.number = ends.first.port;
    link.upper.number = ends.second.port;
  }
  graph.cluster = cluster_of(std::move(hosts));
  find_tiers(graph);
  fold_into_tree(graph);
  return graph;
}

}  // namespace muster::topology
