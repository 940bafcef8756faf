#include "node/probe/run.h"

#include <fmt/core.h>

#include <csignal>

#include "base/error.h"
#include "base/version.h"
#include "node/probe/benchmarks.h"
#include "node/probe/counters.h"
#include "node/probe/cpu/cpu.h"
#include "node/probe/gpu/gpu.h"
#include "node/probe/paths/interfaces.h"
#include "node/probe/rendezvous.h"
#include "node/probe/setup.h"

namespace muster::probe {
namespace {

void run_test(Participant& node, Platform& platform) {
  switch (node.options.test) {
    case Test::kRails:
      return run_rails(node, platform);
    case Test::kBurnIn:
      return run_burn_in(node, platform);
    case Test::kGemm:
      return run_gemm(node, platform);
    case Test::kMemory:
      return run_memory(node, platform);
    case Test::kHostCopy:
      return run_host_copy(node, platform);
    case Test::kPeerCopy:
      return run_peer_copy(node, platform);
    default:
      return run_sweep(node, platform);
  }
}

void check_group(const Options& options, const Place& place) {
  if (!needs_peers(options.test) || place.nodes == 1 || place.link_fd >= 0) return;
  if (options.rendezvous.empty()) {
    throw InvalidInput(
        "a group of {} nodes needs --rendezvous HOST:PORT or MUSTER_RENDEZVOUS, where HOST is node 0",
        place.nodes);
  }
  parse_endpoint(options.rendezvous);
}

[[noreturn]] void run_node(const Options& options, const Place& place) {
  std::signal(SIGPIPE, SIG_IGN);
  raise_open_file_limit();
  if (options.on_gpu) prepare_gpu_environment(options.test);
  Participant node(options, place);
  std::unique_ptr<Platform> platform;
  const auto open_platform = [&]() -> Platform& {
    if (!platform) platform = options.on_gpu ? open_gpus(node) : open_cpu(node);
    return *platform;
  };
  for (bool first = true;; first = false) {
    node.records.start(node.place.nodes, name_of(options.test), place.name);
    for (const std::string& flag : options.ignored)
      print_line(fmt::format("# {} does not apply to {}", flag, name_of(options.test)));
    bool stays = false;
    node.guarded([&] {
      if (first) node.join_group();
      if (options.test == Test::kPaths) return run_paths(node, open_platform);
      if (options.test == Test::kPorts) return run_ports();
      if (options.test == Test::kRoutes) return run_routes();
      run_test(node, open_platform());
      stays = place.keep && options.settle && node.passed() && platform->prepare_for_reuse();
    });
    if (!stays) node.finish();
    node.finish_and_stay();
  }
}

}  // namespace

int run_probe(const Strings& words) {
  try {
    if (words == Strings{"--version"}) {
      print_line(fmt::format("muster-probe {}", version()));
      return 0;
    }
    if (words == Strings{"health"}) {
      // One process starts NVML once, which is most of the time that each of these takes.
      print_survey();
      print_counters();
      print_fabric();
      print_line("# muster done");
      return 0;
    }
    const Options options = parse_options(words);
    if (options.help) {
      print_line(std::string(usage()));
      return 0;
    }
    if (options.test == Test::kSurvey) {
      print_interfaces();
      print_survey();
      return 0;
    }
    if (options.test == Test::kFabric) return print_fabric();
    if (options.test == Test::kDoctor) {
      print_setup();
      return 0;
    }
    if (options.test == Test::kCounters) {
      print_counters();
      return 0;
    }
    const Place place = find_place();
    check_group(options, place);
    run_node(options, place);
  } catch (const InvalidInput& error) {
    fmt::print(stderr, "muster-probe: {}\n", one_line(error.what()));
    return 2;
  }
}

}  // namespace muster::probe
