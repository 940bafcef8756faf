#include <fmt/core.h>

#include "node/probe/benchmarks.h"
#include "node/probe/collective_bench.h"

namespace muster::probe {
namespace {

struct Rail {
  ConnectOptions route;
  std::unique_ptr<Device> device;
  std::unique_ptr<CollectiveBench> bench;
};

std::vector<Rail> find_rails(const Options& options, Platform& platform) {
  std::vector<Rail> rails;
  for (const std::string& interface : options.interfaces)
    rails.push_back({{.label = interface, .interface = interface}, platform.open(0)});
  for (int i = 0; options.on_gpu && i < platform.count(); ++i) {
    std::unique_ptr<Device> device = platform.open(i);
    rails.push_back({{.label = fmt::format("rail{}", device->info().index)}, std::move(device)});
  }
  return rails;
}

void agree_on_rails(Rank& rank, size_t count) {
  rank.exchange(count_of(count, "rail"), [](const Strings& all) {
    for (size_t node = 1; node < all.size(); ++node) {
      if (all[node] == all[0]) continue;
      throw Failure(Cause::kSetup, fmt::format("node {} has {}, but node 0 has {}", node, all[node], all[0]));
    }
    return Strings(1);
  });
}

void measure_rail(Rank& rank, Rail& rail) {
  // Connected only now, so that a dead rail leaves the figures of those before it.
  if (!rail.bench)
    rail.bench = std::make_unique<CollectiveBench>(rank, *rail.device, Collective::kAllReduce, rail.route);
  const CollectiveShape shape = rail.bench->shape(rail.bench->max_bytes());
  rail.bench->warm_up(shape);
  const Measurement result = rank.combine(rail.bench->measure(shape, false), across_ranks);
  if (result.wrong > 0) rank.node().note_failed_check();
  // Round a ring with one rank on each node, bus bandwidth is what the slowest link carries.
  if (rank.index() == 0)
    Records::group_figure(rail.route.label, "railBandwidthGBps", shape.bus_gbps(result.seconds));
}

}  // namespace

void run_rails(Participant& node, Platform& platform) {
  if (node.place.nodes < 2) throw Failure(Cause::kSetup, "rails needs at least 2 nodes");
  std::vector<Rail> rails = find_rails(node.options, platform);
  Team(node, 1).run([&](Rank& rank) {
    agree_on_rails(rank, rails.size());
    node.begin_work();
    for (int64_t cycle = 0; more_cycles(node.options, cycle); ++cycle) {
      for (Rail& rail : rails) measure_rail(rank, rail);
    }
    for (Rail& rail : rails) rail.bench->close();
  });
}

}  // namespace muster::probe
