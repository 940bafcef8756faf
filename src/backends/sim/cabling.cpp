#include "backends/sim/cabling.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "formats/doc/fields.h"

namespace muster::sim {

Cabling::Cabling(const Doc& doc, std::vector<int> racks, int rails, double nic_gbps, uint64_t seed)
    : racks_(std::move(racks)),
      rails_(rails),
      nic_gbps_(nic_gbps),
      seed_(seed),
      spines_(static_cast<int>(doc["spines"].integer(2))),
      parallel_(static_cast<int>(doc["cablesPerSpine"].integer(2))),
      racks_per_pod_(static_cast<int>(doc["racksPerPod"].integer(racks_.back() + 1))),
      pods_(racks_.back() / racks_per_pod_ + 1),
      cores_(pods_ > 1 ? static_cast<int>(doc["coresPerSpine"].integer(racks_per_pod_ * parallel_)) : 0),
      leaves_((racks_.back() + 1) * rails),
      uplinks_begin_(static_cast<int>(racks_.size()) * rails),
      cores_begin_(uplinks_begin_ + leaves_ * uplinks_per_leaf()),
      routing_(doc["routing"].text()),
      answers_(doc["answers"].text()),
      has_plan_(doc["plan"].boolean(true)),
      probe_gbps_(doc["probeGBps"].number(3)) {
  constexpr double kMostCables = 1 << 21;
  if (uplinks_begin_ + 1.0 * leaves_ * spines_ * parallel_ + 1.0 * pods_ * rails * spines_ * cores_ >
      kMostCables)
    throw InvalidInput("the cabling has more than {} cables", kMostCables);
  for (int node = 0; node < std::ssize(racks_); ++node) {
    if (racks_[node] == std::ssize(first_nodes_)) first_nodes_.push_back(node);
    host_ports_ = std::max(host_ports_, node - first_nodes_.back() + 1);
  }
}

std::pair<Cabling::End, Cabling::End> Cabling::ends_of(int cable) const {
  if (cable < uplinks_begin_) {
    const int node = cable / rails_;
    return {{}, {racks_[node] * rails_ + cable % rails_, node - first_nodes_[racks_[node]] + 1}};
  }
  if (cable < cores_begin_) {
    const auto [leaf, uplink] = std::div(cable - uplinks_begin_, uplinks_per_leaf());
    const auto [pod, rack] = std::div(leaf / rails_, racks_per_pod_);
    return {{leaf, host_ports_ + uplink + 1},
            {leaves_ + (pod * rails_ + leaf % rails_) * spines_ + uplink / parallel_,
             rack * parallel_ + uplink % parallel_ + 1}};
  }
  const auto [spine, core] = std::div(cable - cores_begin_, cores_);
  const auto [pod, plane] = std::div(spine, rails_ * spines_);
  return {{leaves_ + spine, racks_per_pod_ * parallel_ + core + 1},
          {leaves_ + pods_ * rails_ * spines_ + plane * cores_ + core, pod + 1}};
}

std::string Cabling::switch_name(int number) const {
  if (number < leaves_) return fmt::format("leaf-{:02}-r{}", number / rails_ + 1, number % rails_);
  const int spines = pods_ * rails_ * spines_;
  return number - leaves_ < spines ? fmt::format("spine-{:02}", number - leaves_ + 1)
                                   : fmt::format("core-{:02}", number - leaves_ - spines + 1);
}

topology::Link Cabling::link_of(int cable, const Cluster& cluster) const {
  const auto port = [&](End end, Ipv4 address) {
    using Kind = topology::Port::Kind;
    if (end.owner >= 0)
      return topology::Port{Kind::kSwitch, switch_name(end.owner), fmt::format("swp{}", end.port), 0,
                            format_ipv4(address)};
    return topology::Port{Kind::kNode, cluster.nodes()[cable / rails_].name,
                          fmt::format("rail{}", cable % rails_), 0, format_ipv4(address)};
  };
  const auto [lower, upper] = ends_of(cable);
  return {port(lower, kFirstAddress + 2 * cable + 1), port(upper, kFirstAddress + 2 * cable)};
}

void Cabling::describe(Cluster& cluster) const {
  for (int cable = 0; cable < uplinks_begin_; ++cable) {
    std::optional<std::vector<Nic>>& nics = cluster.find(cluster.nodes()[cable / rails_].name)->nics;
    if (!nics) nics.emplace();
    nics->push_back({fmt::format("rail{}", cable % rails_), format_ipv4(kFirstAddress + 2 * cable + 1),
                     static_cast<int>(nic_gbps_ * 8000), fmt::format("mlx5_{}", cable % rails_), "", true,
                     true});
  }
  if (!has_plan_) return;
  const int spines = pods_ * rails_ * spines_;
  for (int number = 0; number < leaves_ + spines + rails_ * spines_ * cores_; ++number) {
    const int tier = number < leaves_ ? 0 : number < leaves_ + spines ? 1 : 2;
    const int rack = tier == 0 ? number / rails_ : (number - leaves_) / (rails_ * spines_) * racks_per_pod_;
    const Strings* above = tier < 2 ? &cluster.nodes()[first_nodes_[rack]].switches : nullptr;
    cluster.network.switches.push_back(
        {switch_name(number), "", tier, above != nullptr && tier < std::ssize(*above) ? (*above)[tier] : ""});
  }
  cluster.network.links.reserve(links() / 2);
  for (int cable = 0; cable < static_cast<int>(links() / 2); ++cable)
    cluster.network.links.push_back(link_of(cable, cluster));
}

void Cabling::plant(const Doc& entry, const Cluster& cluster) {
  const std::string kind = entry["kind"].text();
  const std::string name = entry["cable"].text();
  const bool is_lossy = kind == "lossy-cable";
  const CableFault fault{.factor = kind == "slow-cable" ? entry["factor"].number(0.5) : 1,
                         .loss = is_lossy ? entry["loss"].number(0.01) : 0,
                         .under_load = entry["underLoad"].boolean(),
                         .flap_period = kind != "flapping-cable" ? Duration()
                                        : entry.has("period")    ? from_doc<Duration>(entry["period"])
                                                                 : Duration(7000),
                         .unplugged = kind == "unplugged-cable"};
  const std::string port = name.substr(name.rfind(':') + 1);
  for (int cable = 0; cable < static_cast<int>(links() / 2); ++cable) {
    const auto [lower, upper] = ends_of(cable);
    const auto has_number = [&](End end) {
      return end.owner < 0 ? port.starts_with("rail") : port.ends_with(std::to_string(end.port));
    };
    if (!has_number(lower) && !has_number(upper)) continue;
    const topology::Link link = link_of(cable, cluster);
    if (link.lower.label() != name && link.upper.label() != name) continue;
    // Packets are lost on their way into the port that is named.
    if (!is_lossy || link.upper.label() == name) faults_[2 * cable] = fault;
    if (!is_lossy || link.lower.label() == name) faults_[2 * cable + 1] = fault;
    return;
  }
  throw InvalidInput("there is no port '{}'; ports are called like {}", name,
                     link_of(uplinks_begin_, cluster).lower.label());
}

const Cabling::CableFault& Cabling::fault_on(int link) const {
  static const CableFault sound;
  const auto found = faults_.find(link);
  return found == faults_.end() ? sound : found->second;
}

std::vector<int> Cabling::route(int from, int to, uint64_t flow) const {
  const int from_leaf = ends_of(from).second.owner;
  const int to_leaf = ends_of(to).second.owner;
  if (from_leaf == to_leaf) return {2 * from, 2 * to + 1};
  // Static routes go by the destination alone.
  Random hash(routing_ == "static"
                  ? seed_ + to
                  : seed_ ^ (flow << 44) ^ (static_cast<uint64_t>(from) << 22) ^ static_cast<uint64_t>(to));
  std::vector<int> links;
  for (int tries = 0;
       tries < 100 &&
       (links.empty() || std::ranges::any_of(links, [&](int link) { return fault_on(link).unplugged; }));
       ++tries) {
    const auto uplink = static_cast<int>(hash.below(uplinks_per_leaf()));
    const int up = uplinks_begin_ + from_leaf * uplinks_per_leaf() + uplink;
    const int down = uplinks_begin_ + to_leaf * uplinks_per_leaf() + uplink / parallel_ * parallel_ +
                     static_cast<int>(hash.below(parallel_));
    links = {2 * from, 2 * up, 2 * down + 1, 2 * to + 1};
    const int from_spine = ends_of(up).second.owner - leaves_;
    const int to_spine = ends_of(down).second.owner - leaves_;
    if (from_spine == to_spine) continue;
    const auto core = static_cast<int>(hash.below(cores_));
    links.insert(links.begin() + 2, {2 * (cores_begin_ + from_spine * cores_ + core),
                                     2 * (cores_begin_ + to_spine * cores_ + core) + 1});
  }
  return links;
}

Ipv4 Cabling::answer_after(int link, Random& dice) const {
  constexpr Ipv4 kFirstLoopback = 172U << 24 | 16U << 16;
  const auto [lower, upper] = ends_of(link / 2);
  if (answers_ == "switch") return kFirstLoopback + (link % 2 == 0 ? upper : lower).owner;
  // The answer is hashed anew: down any of the parallel cables, or up any of a leaf's.
  if (const int uplink = link / 2 - uplinks_begin_;
      answers_ == "return" && uplink >= 0 && link / 2 < cores_begin_) {
    const int choice = link % 2 == 0 ? parallel_ : uplinks_per_leaf();
    link += 2 * (static_cast<int>(dice.below(choice)) - uplink % choice);
  }
  return answers_ == "none" ? 0 : kFirstAddress + link;
}

}  // namespace muster::sim
