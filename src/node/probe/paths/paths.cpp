// The test `paths`: sends the flows that muster has ordered, finds their hops, and measures loss, delay and
// rate.

#include <fmt/core.h>

#include <deque>
#include <set>
#include <thread>

#include "base/files.h"
#include "base/process.h"
#include "node/probe/benchmarks.h"
#include "node/probe/collective_bench.h"
#include "node/probe/paths/receiver.h"
#include "node/probe/paths/sender.h"

namespace muster::probe {
namespace {

using NicFlows = std::vector<FlowSender*>;

/// Two senders can then differ by a tenth of a link's rate, and still fill a queue of 30 ms.
constexpr Duration kBurstTime{400};
/// Below the measured rate, a sound path has no queue and loses nothing.
constexpr double kLoadShare = 0.9;
/// For a flow that has other work: enough to count its routers.
constexpr int64_t kFewPackets = 4;
/// Leaf, spine, core, spine and leaf.
constexpr int kUsualRouters = 5;

class PathTest {
 public:
  explicit PathTest(Participant& node)
      : node_(node), orders_(read_orders(variable(kFlowsVariable))), team_(node, 1), rank_(team_, 0) {
    const std::vector<Interface> interfaces = list_interfaces();
    const std::set<Ipv4> receiving = open_receivers();
    const auto dscp = static_cast<int>(parse_int(variable("MUSTER_PROBE_DSCP")).value_or(0));
    for (const FlowOrder& order : orders_.flows) {
      const auto own = std::ranges::find(interfaces, order.from, &Interface::address);
      FlowSender& flow = flows_.emplace_back(order, own == interfaces.end() ? Interface() : *own,
                                             PacketHeader{.node = static_cast<uint32_t>(node.place.node),
                                                          .flow = static_cast<uint32_t>(flows_.size())},
                                             dscp);
      if (flow.is_open() && receiving.contains(order.to)) by_nic_[order.from].push_back(&flow);
    }
  }

  void run(const std::function<void(Duration)>& load) {
    node_.begin_work();
    count_routers_and_losses();
    for_each_nic([&](const NicFlows& flows) { trace_flows(flows, orders_.trace_interval); });
    for (int slot = 0; slot < orders_.slots; ++slot) run_slot(slot);
    if (orders_.watches) watch(load);
    for (const auto& [address, flows] : by_nic_) {
      for (const FlowSender* flow : flows) print_line(write_flow(flow->result));
    }
  }

 private:
  /// Each node opens the addresses that flows lead to. Returns those of its own flows' that are open, so that
  /// nothing is sent to an address that is not one of the job's nodes'.
  std::set<Ipv4> open_receivers() {
    Strings wanted;
    for (const FlowOrder& order : orders_.flows)
      wanted.push_back(pack(Notice{order.node, node_.place.node, order.to}));
    Strings confirmed;
    for (const Notice& notice : route<Notice>(wanted)) {
      if (std::ranges::count(receivers_, notice.address, &FlowReceiver::address) == 0)
        receivers_.emplace_back(notice.address);
      if (std::ranges::find(receivers_, notice.address, &FlowReceiver::address)->is_open())
        confirmed.push_back(pack(Notice{notice.sender, notice.node, notice.address}));
    }
    std::set<Ipv4> open;
    for (const Notice& notice : route<Notice>(confirmed)) open.insert(notice.address);
    return open;
  }

  struct Notice {
    int node = 0;
    int sender = 0;
    Ipv4 address = 0;
  };

  /// Takes each item to the node that it names, apart from the network under test.
  template <class Item>
  std::vector<Item> route(const Strings& items) {
    const std::string own = rank_.exchange(pack_list(items), [](const Strings& all) {
      std::vector<Strings> by_node(all.size());
      for (const std::string& list : all) {
        for (std::string& item : unpack_list(list))
          by_node.at(unpack<Item>(item).node).push_back(std::move(item));
      }
      return each_of(by_node, pack_list);
    });
    return each_of<Item>(unpack_list(own), unpack<Item>);
  }

  void for_each_nic(const std::function<void(const NicFlows&)>& work) {
    node_.in_parallel(static_cast<int>(by_nic_.size()),
                      [&](int nic) { work(std::next(by_nic_.begin(), nic)->second); });
  }

  /// All nodes call `send` at the same time. Returns what arrived of each of this node's flows.
  std::vector<Arrivals> phase(const std::function<void()>& send) {
    const uint64_t token = rank_.next_seed();
    for (FlowSender& flow : flows_) flow.begin(token);
    std::atomic<bool> done = false;
    std::vector<std::vector<Arrivals>> received(receivers_.size());
    std::thread receiving([&] {
      node_.in_parallel(static_cast<int>(receivers_.size()),
                        [&](int i) { received[i] = receivers_[i].receive(token, done); });
    });
    // A failure must end the process before the thread's destructor does.
    node_.guarded([&] {
      rank_.meet();
      send();
      rank_.meet();
    });
    done = true;
    receiving.join();
    Strings reports;
    for (const std::vector<Arrivals>& some : received)
      std::ranges::transform(some, std::back_inserter(reports), pack<Arrivals>);
    std::vector<Arrivals> arrivals(flows_.size());
    for (const Arrivals& one : route<Arrivals>(reports)) arrivals.at(one.flow) = one;
    return arrivals;
  }

  static int64_t lost_on_the_way(const FlowSender& flow, const Arrivals& arrived) {
    return std::max<int64_t>(0, flow.sent() - arrived.packets - arrived.dropped);
  }

  static void note_losses(FlowSender& flow, const Arrivals& arrived) {
    flow.result.sent = flow.sent();
    flow.result.lost = lost_on_the_way(flow, arrived);
    flow.result.queue_us = arrived.queue_us;
  }

  void count_routers_and_losses() {
    const std::atomic<bool> never = false;
    const auto packets = [](const FlowSender& flow) {
      return flow.order.mode == FlowMode::kLight ? flow.order.amount : kFewPackets;
    };
    const std::vector<Arrivals> arrivals =
        phase([&] { for_each_nic([&](const NicFlows& flows) { send_by_turns(flows, packets, never); }); });
    // A flow that never arrived is traced as far as the others went.
    int longest = 0;
    for (const Arrivals& one : arrivals) longest = std::max(longest, one.routers);
    for (size_t i = 0; i < flows_.size(); ++i) {
      note_losses(flows_[i], arrivals[i]);
      const int routers = arrivals[i].packets > 0 ? arrivals[i].routers
                          : longest > 1           ? longest
                                                  : kUsualRouters;
      flows_[i].result.hops.resize(std::min(routers, 2 * kUsualRouters));
    }
  }

  void run_slot(int slot) {
    // The most of a burst that may go missing where no link is full, or that the receiver may drop.
    constexpr double kStrayShare = 0.05;
    const auto in_slot = [&](const FlowSender& flow) {
      return flow.order.amount == slot &&
             (flow.order.mode == FlowMode::kBurst || flow.order.mode == FlowMode::kFull);
    };
    const auto each_flow = [&](const std::function<void(FlowSender&)>& work) {
      return phase([&] {
        for_each_nic([&](const NicFlows& flows) {
          for (FlowSender* flow : flows) {
            if (in_slot(*flow)) work(*flow);
          }
        });
      });
    };
    const std::vector<Arrivals> bursts =
        each_flow([](FlowSender& flow) { flow.result.limited = flow.burst(kBurstTime); });
    std::map<const FlowSender*, double> rates;
    for (size_t i = 0; i < flows_.size(); ++i) {
      FlowSender& flow = flows_[i];
      if (!in_slot(flow) || flow.sent() == 0) continue;
      const double stray = kStrayShare * static_cast<double>(flow.sent());
      const int64_t lost = lost_on_the_way(flow, bursts[i]);
      flow.result.megabits = flow.megabits(bursts[i].packets_per_second);
      flow.result.limited = static_cast<double>(bursts[i].dropped) <= stray &&
                            (flow.result.limited || static_cast<double>(lost) > stray);
      if (bursts[i].packets == 0) {
        // A cable may pass small packets and no large ones.
        note_losses(flow, bursts[i]);
        flow.result.loaded = true;
      }
      if (flow.order.mode == FlowMode::kFull && bursts[i].packets_per_second > 0)
        rates[&flow] = kLoadShare * bursts[i].packets_per_second;
    }
    const std::vector<Arrivals> loads = each_flow([&](FlowSender& flow) {
      if (rates.contains(&flow)) flow.result.loaded = flow.pace(rates.at(&flow), orders_.load_time);
    });
    for (size_t i = 0; i < flows_.size(); ++i) {
      if (rates.contains(&flows_[i])) note_losses(flows_[i], loads[i]);
    }
  }

  void watch(const std::function<void(Duration)>& load) {
    const auto packets = [](const FlowSender& flow) {
      return flow.order.mode == FlowMode::kWatch ? INT64_MAX : 0;
    };
    const std::vector<Arrivals> arrivals = phase([&] {
      std::atomic<bool> stop = false;
      std::thread probes(
          [&] { for_each_nic([&](const NicFlows& flows) { send_by_turns(flows, packets, stop); }); });
      node_.guarded([&] { load(orders_.load_time); });
      stop = true;
      probes.join();
    });
    for (size_t i = 0; i < flows_.size(); ++i) {
      if (flows_[i].order.mode != FlowMode::kWatch) continue;
      note_losses(flows_[i], arrivals[i]);
      flows_[i].result.loaded = true;
    }
  }

  Participant& node_;
  FlowOrders orders_;
  Team team_;
  Rank rank_;
  std::deque<FlowReceiver> receivers_;
  std::deque<FlowSender> flows_;
  /// Those that can be sent.
  std::map<Ipv4, NicFlows> by_nic_;
};

/// An all-to-all loads every cable. Among many nodes it would take too many connections, and a ring must do.
void load_network(Participant& node, Platform& platform, Duration time) {
  constexpr int kMostForAlltoall = 128;
  const Collective collective =
      node.place.nodes <= kMostForAlltoall ? Collective::kAlltoall : Collective::kAllReduce;
  Team(node, platform.count()).run([&](Rank& rank) {
    const std::unique_ptr<Device> device = platform.open(rank.local());
    CollectiveBench bench(rank, *device, collective, {});
    const CollectiveShape shape = bench.shape(bench.max_bytes());
    bench.warm_up(shape);
    const Time end = current_time() + time;
    do {
      if (bench.measure(shape, false).wrong > 0) node.note_failed_check();
    } while (!rank.combine(current_time() >= end, std::logical_or()));
    bench.close();
  });
}

}  // namespace

void run_paths(Participant& node, const std::function<Platform&()>& open_platform) {
  PathTest(node).run([&](Duration time) { load_network(node, open_platform(), time); });
}

}  // namespace muster::probe
