#include "backends/sim/flow_job.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "base/flows.h"
#include "base/random.h"

namespace muster::sim {
namespace {

constexpr double kPacketBytes = 4200;
constexpr double kLightPacketsPerSecond = 2000;
constexpr Duration kDownTime = Cabling::CableFault::kDownTime;

class FlowPlayer {
 public:
  FlowPlayer(const ClusterDescription& description, const std::string& name, Duration start)
      : description_(description),
        cabling_(*description.cabling),
        dice_(description.seed, name),
        start_(start) {}

  FlowJob play(const Strings& orders) {
    const FlowOrders first = read_orders(orders.at(0));
    load_seconds_ = to_seconds(first.load_time);
    const double slot_seconds = load_seconds_ + 0.6;
    job_.length = std::chrono::seconds(
        std::lround(std::ceil(3 + slot_seconds * (first.slots + (first.watches ? 1 : 0)))));
    for (size_t node = 0; node < orders.size() && first.slots > 0; ++node) {
      for (const FlowOrder& order : read_orders(orders[node]).flows) {
        if (!is_heavy(order)) continue;
        sharing_.resize(std::max<size_t>(sharing_.size(), order.amount + 1));
        sharing_[order.amount].resize(cabling_.links());
        for (const int link : route_of(order)) ++sharing_[order.amount][link];
      }
    }
    for (size_t node = 0; node < orders.size(); ++node) {
      job_.output += fmt::format("# muster start node={} nodes={} test=paths\n", node, orders.size());
      for (const FlowOrder& order : read_orders(orders[node]).flows)
        job_.output.append(write_flow(send(order))) += '\n';
      job_.output += fmt::format("# muster done node={} check=passed\n", node);
    }
    for (const auto& [link, fault] : cabling_.faults()) {
      const int cable = link / 2;
      if (link % 2 == 1 || !cabling_.is_host_cable(cable) || fault.flap_period == Duration()) continue;
      if (const int64_t flaps = (start_ + job_.length) / fault.flap_period - start_ / fault.flap_period;
          flaps > 0)
        job_.counters.push_back({description_.inventory.nodes()[cable / cabling_.rails()].name,
                                 fmt::format("rail{}", cable % cabling_.rails()), "link_downed", flaps});
    }
    return std::move(job_);
  }

 private:
  static bool is_heavy(const FlowOrder& order) {
    return order.mode == FlowMode::kBurst || order.mode == FlowMode::kFull;
  }

  std::vector<int> route_of(const FlowOrder& order) const {
    const int from = cabling_.host_cable_at(order.from);
    const int to = cabling_.host_cable_at(order.to);
    if (!cabling_.is_host_cable(from) || !cabling_.is_host_cable(to))
      throw InvalidInput("a flow names an address that no node has");
    return cabling_.route(from, to, order.port);
  }

  /// The chance that a packet gets over the link, in a stretch of `seconds` at any time of the job.
  double passing(int link, bool loaded, double seconds) {
    const Cabling::CableFault& fault = cabling_.fault_on(link);
    if (fault.flap_period == Duration())
      return fault.unplugged ? 0 : fault.under_load && !loaded ? 1 : 1 - fault.loss;
    const double period = to_seconds(fault.flap_period);
    const double begins = dice_.uniform() * period;
    const double down = std::max(0.0, std::min(begins + seconds, to_seconds(kDownTime)) - begins) +
                        std::clamp(begins + seconds - period, 0.0, to_seconds(kDownTime));
    return std::max(0.0, 1 - down / seconds);
  }

  int64_t draw_losses(int64_t sent, double chance) {
    const double mean = static_cast<double>(sent) * chance;
    if (chance >= 1) return sent;
    if (mean > 30)
      return std::clamp<int64_t>(std::llround(mean + dice_.normal() * std::sqrt(mean * (1 - chance))), 0,
                                 sent);
    int64_t lost = 0;
    // The gaps between losses are geometric.
    for (double at = 0;
         chance > 0 && (at += 1 + std::floor(std::log(1 - dice_.uniform()) / std::log1p(-chance))) <=
                           static_cast<double>(sent);)
      ++lost;
    return lost;
  }

  FlowResult send(const FlowOrder& order) {
    // Switches answer from their CPUs, which are busy at times.
    constexpr double kUnanswered = 0.002;
    FlowResult result{order.from, order.to, order.port, order.mode};
    const std::vector<int> links = route_of(order);
    double seconds = order.mode == FlowMode::kLight ? 0.5 : load_seconds_;
    result.sent =
        order.mode == FlowMode::kLight ? order.amount : std::llround(kLightPacketsPerSecond * seconds);
    result.loaded = order.mode == FlowMode::kWatch;
    bool fills = result.loaded;
    const bool hiccup = dice_.uniform() < description_.hiccups;
    if (is_heavy(order)) {
      double wire = HUGE_VAL;
      for (const int link : links)
        wire = std::min(wire,
                        cabling_.link_gbps() * cabling_.fault_on(link).factor / sharing_[order.amount][link]);
      const double cpu = cabling_.probe_gbps() * (1 - 0.3 * dice_.uniform());
      const double rate = std::min(wire, cpu) * std::exp(dice_.normal() * description_.noise) *
                          (hiccup ? 0.5 + dice_.uniform() / 2 : 1);
      result.limited = wire < cpu;
      result.megabits = rate * 8000;
      result.loaded = order.mode == FlowMode::kFull;
      result.sent = result.loaded ? std::llround(0.9 * rate * 1e9 / kPacketBytes * seconds) : 4;
      fills = result.loaded && rate > cabling_.link_gbps() / 2;
    }
    double arriving = 1;
    for (const int link : links) {
      const double here = passing(link, fills, seconds);
      arriving *= here;
      if (link == links.back()) break;
      // Each hop is asked three times, and the answer takes the same link back.
      const double answer =
          (1 - kUnanswered) * (cabling_.fault_on(link ^ 1).loss < 1 && arriving > 0 ? 1 : 0);
      result.hops.push_back(dice_.uniform() < answer ? cabling_.answer_after(link, dice_) : 0);
    }
    result.lost = draw_losses(result.sent, 1 - arriving);
    if (hiccup)
      result.lost = std::min<int64_t>(
          result.sent, result.lost + 1 + static_cast<int64_t>(dice_.below(result.sent / 20 + 1)));
    if (arriving == 0) result.megabits = 0;
    result.queue_us = 3 + static_cast<int64_t>(dice_.below(20));
    return result;
  }

  const ClusterDescription& description_;
  const Cabling& cabling_;
  Random dice_;
  Duration start_;
  double load_seconds_ = 0;
  /// By slot and link, the flows at full rate, which share it equally.
  std::vector<std::vector<uint16_t>> sharing_;
  FlowJob job_;
};

}  // namespace

FlowJob run_flows(const ClusterDescription& description, const std::string& name, const Strings& orders,
                  Duration start) {
  return FlowPlayer(description, name, start).play(orders);
}

}  // namespace muster::sim
