#include "backends/sim/model.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/sim/collective.h"
#include "base/error.h"
#include "model/cluster/labels.h"

namespace muster::sim {
namespace {

/// A GPU whose cooling takes away only `factor` of its full power warms towards a level beyond its limit. At
/// the limit it lowers its clock to what is taken away.
Duration time_to_throttle(double factor) {
  // Of a heat sink in moving air. Estimate.
  constexpr double kTimeConstantMs = 90'000;
  constexpr double kNever = 1e12;
  return Duration(std::llround(std::min(kNever, -kTimeConstantMs * std::log(1 - factor))));
}

}  // namespace

Model::Model(ClusterDescription description) : description_(std::move(description)) {
  Random dice(description_.seed, "grades");
  for (const Node& node : description_.inventory.nodes()) {
    std::vector<size_t> above;
    for (const std::string& name : description_.switches[above_.size()]) {
      const size_t index = switch_index_.try_emplace(name, switch_index_.size()).first->second;
      capacity_.resize(switch_index_.size());
      const std::vector<double>& ratios = description_.oversubscription;
      capacity_[index] += 1 / (above.size() < ratios.size() ? ratios[above.size()] : 1);
      above.push_back(index);
    }
    node_index_[node.name] = above_.size();
    above_.push_back(std::move(above));
    grades_.push_back(std::exp(-std::abs(dice.normal()) * description_.node_spread));
  }
  first_link_ = capacity_.size();
  node_faults_.resize(above_.size());
  switch_faults_.resize(capacity_.size());
  for (size_t i = 0; i < description_.faults.size(); ++i) {
    const Fault& fault = description_.faults[i];
    (fault.node.empty() ? switch_faults_[switch_index_.at(fault.switch_name)]
                        : node_faults_[node_index_.at(fault.node)])
        .push_back(i);
  }
}

Traffic Model::no_traffic() const {
  return Traffic(first_link_ + (description_.cabling ? description_.cabling->links() : 0));
}

/// Each step of the ring is a few queue pairs on each rail, which the switches hash apart.
void Model::add_flows(size_t from, size_t to, const JobRequest& request, Route& route) const {
  const Cabling& cabling = *description_.cabling;
  // Adaptive routing spreads each packet, which many flows come near to.
  const int flows = cabling.is_adaptive() || request.all_to_all ? 64 : 8;
  for (int rail = 0; rail < (request.on_gpus ? cabling.rails() : 1); ++rail) {
    const auto cable_of = [&](size_t node) { return static_cast<int>(node) * cabling.rails() + rail; };
    const std::vector<int> first = cabling.route(cable_of(from), cable_of(to), 0);
    for (const int link : {first.front(), first.back()}) route.links.emplace_back(first_link_ + link, 1);
    for (int flow = 0; flow < flows && first.size() > 2; ++flow) {
      const std::vector<int> links = cabling.route(cable_of(from), cable_of(to), flow);
      for (size_t i = 1; i + 1 < links.size(); ++i)
        route.links.emplace_back(first_link_ + links[i], 1.0 / flows);
    }
  }
}

double Model::share_on_links(const Route& route, const Traffic& traffic) const {
  // Go-back-N sends about this many packets again for each that is lost.
  constexpr double kPacketsInFlight = 100;
  double share = 1;
  for (const auto& [index, amount] : route.links) {
    const Cabling::CableFault& fault = description_.cabling->fault_on(static_cast<int>(index - first_link_));
    const double goodput = std::max(
        1e-4, fault.factor * fault.uptime() * (1 - fault.loss) / (1 + kPacketsInFlight * fault.loss));
    share = std::min(share, goodput / std::max<double>(traffic[index], amount));
  }
  return share;
}

double Model::generation(size_t node) const {
  const std::string architecture = gpu_architecture(description_.inventory.nodes()[node].gpu_model);
  return architecture.starts_with("gb")                    ? 3
         : contains(Strings{"b200", "b300"}, architecture) ? 2
         : architecture == "h200"                          ? 1.2
                                                           : 1;
}

int Model::rails(const JobRequest& request) const {
  return description_.rails.value_or(request.on_gpus ? request.ranks_per_node : 1);
}

Route Model::route(const Strings& nodes, const JobRequest& request) const {
  Route route;
  for (const std::string& name : nodes) {
    const auto found = node_index_.find(name);
    if (found == node_index_.end()) throw CouldNotTest("the simulated cluster has no node " + name);
    route.nodes.push_back(found->second);
  }
  route.network = request.through_nics;
  if (!request.communicates() || nodes.size() < 2) return route;

  const bool nvlink = request.mnnvl && request.on_gpus && request.test != JobRequest::Test::kRails;
  const auto clique = [&](size_t node) -> auto& { return description_.inventory.nodes()[node].clique; };
  for (size_t i = 0; i < nodes.size(); ++i) {
    const size_t from = route.nodes[i];
    const size_t to = route.nodes[(i + 1) % nodes.size()];
    if (nvlink && !clique(from).empty() && clique(from) == clique(to)) {
      route.between_nodes_by_nvlink = true;
      continue;
    }
    route.network = true;
    if (description_.cabling) add_flows(from, to, request, route);
    for (size_t tier = 0; tier < above_[from].size(); ++tier) {
      if (tier < above_[to].size() && above_[to][tier] == above_[from][tier]) break;
      ++route.crossings[above_[from][tier]];
      route.tiers_crossed = std::max(route.tiers_crossed, tier + 1);
    }
  }
  if (request.all_to_all) add_all_to_all(request, route);
  return route;
}

/// A node parts its NICs' rate evenly among the nodes that it cannot reach by NVLink.
void Model::add_all_to_all(const JobRequest& request, Route& route) const {
  const auto clique_of = [&](size_t node) -> std::string_view {
    return request.mnnvl && request.on_gpus ? std::string_view(description_.inventory.nodes()[node].clique)
                                            : "";
  };
  std::map<size_t, size_t> below;
  std::map<std::string_view, size_t> in_clique;
  for (const size_t node : route.nodes) {
    for (const size_t above : above_[node]) ++below[above];
    ++in_clique[clique_of(node)];
  }
  for (auto& [above, amount] : route.crossings) amount = 0;
  for (const size_t node : route.nodes) {
    const size_t receivers = route.nodes.size() - (clique_of(node).empty() ? 1 : in_clique[clique_of(node)]);
    for (const size_t above : above_[node]) {
      const auto crossing = route.crossings.find(above);
      if (crossing == route.crossings.end()) continue;
      crossing->second += static_cast<double>(std::min(route.nodes.size() - below[above], receivers)) /
                          static_cast<double>(receivers);
    }
  }
}

bool Model::touches(const Fault& fault, size_t node, const Route& route, const JobRequest& request) const {
  using enum FaultKind;
  using Test = JobRequest::Test;
  switch (fault.kind) {
    case kSlowGpu:
      return request.on_gpus && request.test != Test::kRails;
    case kHotGpu:
      return request.heats_gpus();
    case kMissingGpu:
    case kBusyGpu:
      return request.on_gpus;
    case kSlowNic:
    case kDeadNic:
    case kSwappedRails:
    case kSlowRailLeaf:
      return route.network;
    case kSlowNvlink:
      if (!description_.inventory.nodes()[node].clique.empty()) return route.between_nodes_by_nvlink;
      return request.on_gpus && !request.through_nics && request.test != Test::kRails &&
             (request.communicates() || request.test == Test::kPeerCopy);
    case kBadPair:
      return request.communicates() &&
             std::ranges::find(route.nodes, node_index_.at(fault.partner)) != route.nodes.end();
    default:
      return fault.switch_name.empty() || route.crossings.contains(switch_index_.at(fault.switch_name));
  }
}

std::vector<Hit> Model::hits(const Route& route, const JobRequest& request, Duration start,
                             Random& dice) const {
  std::vector<Hit> hits;
  std::set<size_t> met;
  for (size_t rank = 0; rank < route.nodes.size(); ++rank) {
    const size_t node = route.nodes[rank];
    const auto meet = [&](const std::vector<size_t>& faults) {
      for (const size_t index : faults) {
        const Fault& fault = description_.faults[index];
        if (met.insert(index).second && route.nodes.size() >= fault.min_group_size &&
            touches(fault, node, route, request) && dice.uniform() < fault.chance)
          hits.push_back({&fault, rank,
                          fault.kind == FaultKind::kHotGpu
                              ? std::max(start, fault.after) + time_to_throttle(fault.factor)
                              : fault.after});
      }
    };
    meet(node_faults_[node]);
    for (const size_t above : above_[node]) meet(switch_faults_[above]);
  }
  return hits;
}

double Model::inner_bandwidth(const Route& route, const JobRequest& request) const {
  // Round figures of the order that is published for H100 and GB200 systems.
  constexpr double kHostMemory = 6;
  constexpr double kInsideNode = 470;
  constexpr double kInsideCliqueNode = 680;
  constexpr double kInsideClique = 920;
  if (request.through_nics || request.test == JobRequest::Test::kRails)
    return route.network ? HUGE_VAL : kInsideNode;
  if (!request.on_gpus) return kHostMemory;
  if (route.between_nodes_by_nvlink) return kInsideClique;
  return description_.inventory.nodes()[route.nodes[0]].clique.empty()
             ? kInsideNode * std::min(generation(route.nodes[0]), 1.8)
             : kInsideCliqueNode;
}

double Model::network_bandwidth(const Route& route, const JobRequest& request) const {
  constexpr double kHostNetwork = 2.5;
  if (!route.network) return HUGE_VAL;
  return network_bus_bandwidth({route.nodes.size(), route.tiers_crossed, request.on_gpus ? rails(request) : 1,
                                request.on_gpus ? description_.nic_gbps : kHostNetwork},
                               request);
}

double Model::healthy_bandwidth(const Route& route, const JobRequest& request) const {
  return std::min(inner_bandwidth(route, request), network_bandwidth(route, request));
}

double Model::share_left(const Route& route, const JobRequest& request, const std::vector<Hit>& hits,
                         const Traffic& traffic, Duration time, std::optional<int> rail) const {
  using enum FaultKind;
  double of_network = share_on_links(route, traffic);
  double of_nodes = 1;
  const auto limit_by_uplink = [&](size_t above, double intact) {
    of_network =
        std::min(of_network, capacity_[above] * intact / std::max(traffic[above], route.crossings.at(above)));
  };
  for (const auto& [above, amount] : route.crossings) limit_by_uplink(above, 1);
  for (const auto& [fault, rank, after] : hits) {
    if (after > time || fault->kind >= kCrash) continue;
    const bool on_rail =
        !rail || *rail == fault->device || (fault->kind == kSwappedRails && *rail == (fault->device ^ 1));
    if (fault->kind == kWeakUplink) {
      limit_by_uplink(switch_index_.at(fault->switch_name), fault->factor);
    } else if (fault->kind == kSlowNic || fault->kind == kSlowRailLeaf || fault->kind == kSwappedRails) {
      of_network = std::min(of_network, on_rail ? fault->factor : 1);
    } else {
      double& share = fault->kind == kLossyUplink ? of_network : of_nodes;
      share = std::min(share, fault->factor);
    }
  }
  double slowest = 1;
  for (const size_t node : route.nodes) slowest = std::min(slowest, grades_[node]);
  // Where NVLink sets the pace, the network may lose some of its own unseen.
  return slowest * std::min(of_nodes, of_network * network_bandwidth(route, request) /
                                          healthy_bandwidth(route, request));
}

}  // namespace muster::sim
