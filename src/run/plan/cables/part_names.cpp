#include "run/plan/cables/part_names.h"

#include <fmt/core.h>

namespace muster::cables {
namespace {

using diagnosis::PartId;

/// The leaf of an endpoint that the plan does not have.
std::string leaf_name(const diagnosis::Endpoint& endpoint) {
  return endpoint.rack.empty() ? "leaf-of-" + endpoint.node : endpoint.rack;
}

void add_to_ticket(const topology::Port& port, const std::string& key,
                   std::map<std::string, std::string>& ticket) {
  ticket[key] = port.label();
  if (port.address) ticket[key + (port.address->starts_with("0x") ? "Guid" : "Address")] = *port.address;
  if (port.lid) ticket[key + "Lid"] = std::to_string(*port.lid);
}

Finding identify_cable(const CableSite& site, int number) {
  const int endpoint = site.graph.cables()[number].endpoint;
  const std::vector<topology::Link>& links = site.graph.network().links;
  Finding finding{.kind = FindingKind::kCable};
  std::map<std::string, std::string>& ticket = finding.ticket.emplace();
  if (number < std::ssize(links)) {
    const topology::Link& link = links[number];
    finding.name = link.lower.label();
    finding.peer = link.upper.label();
    add_to_ticket(link.lower, "port", ticket);
    add_to_ticket(link.upper, "peerPort", ticket);
    if (link.width > 0) ticket["rate"] = fmt::format("{}x{}", link.width, link.speed);
    if (link.upper.lid && endpoint < 0)
      ticket["fence"] = fmt::format("ibportstate {} {} disable", *link.upper.lid, link.upper.number);
  }
  if (endpoint < 0) return finding;
  finding.kind = FindingKind::kNic;
  finding.name = site.graph.endpoints()[endpoint].node;
  finding.device = site.graph.endpoints()[endpoint].device;
  if (const Nic* nic = site.survey.nics[endpoint]) {
    for (const auto& [key, value] : {std::pair("interface", nic->name),
                                     {"portAddress", nic->address},
                                     {"rdmaDevice", nic->rdma},
                                     {"pciAddress", nic->pci}}) {
      if (!value.empty()) ticket[key] = value;
    }
  }
  return finding;
}

}  // namespace

std::array<std::string, 2> ends_of(const CableReview& review, PartId part) {
  const diagnosis::FlowRoutes& routes = review.log.routes;
  if (const auto* link = routes.revealed(part)) {
    const std::string leaf = leaf_name(review.site.graph.endpoints()[link->endpoint]);
    if (link->address == 0)
      return link->upwards ? std::array<std::string, 2>{leaf, "a switch above it"}
                           : std::array<std::string, 2>{"a switch above it", leaf};
    const PartId twin = routes.parts()[part].twin;
    const Ipv4 start = twin != diagnosis::kNoPart ? routes.revealed(twin)->address : link->previous;
    return {start == 0 ? "a silent hop" : format_ipv4(start), format_ipv4(link->address)};
  }
  const Finding cable = identify_cable(review.site, part / 2);
  std::array<std::string, 2> ends = {port_name(cable), cable.peer.value_or("its switch")};
  if (part % 2 == 1) std::swap(ends[0], ends[1]);
  return ends;
}

Finding identify_part(const CableReview& review, PartId part) {
  const diagnosis::CableGraph& graph = review.site.graph;
  if (graph.is_cable(part)) return identify_cable(review.site, part / 2);
  const auto* link = review.log.routes.revealed(part);
  if (link == nullptr)
    return {.kind = FindingKind::kSwitch,
            .name = graph.network().switches[part - graph.part_of_switch(0)].name};
  if (link->address == 0)
    return {.kind = FindingKind::kUplink, .name = leaf_name(graph.endpoints()[link->endpoint])};
  auto [start, end] = ends_of(review, part);
  if (review.log.routes.parts()[part].twin != diagnosis::kNoPart && link->address % 2 == 1)
    std::swap(start, end);
  return {.kind = FindingKind::kCable, .name = end, .peer = start};
}

std::vector<PartId> parts_called(const CableReview& review, const std::string& name) {
  std::vector<PartId> parts;
  for (PartId part = 0; !name.empty() && part < std::ssize(review.coverage); ++part) {
    if (review.site.graph.is_cable(part) && !review.is_host_link(part) &&
        review.carried_by_siblings(part) == 0)
      continue;
    const Finding called = identify_part(review, part);
    if (called.kind != FindingKind::kUplink && port_name(called) == name) parts.push_back(part);
  }
  return parts;
}

std::string port_name(const Finding& finding) {
  return finding.device.empty() ? finding.name : finding.name + ":" + finding.device;
}

}  // namespace muster::cables
