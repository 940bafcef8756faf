#pragma once

#include "node/probe/device.h"
#include "node/probe/participant.h"

namespace muster::probe {

// Each runs one test on this node and prints its results. They throw Failure.

/// Any of the five collectives, over a range of sizes.
void run_sweep(Participant& node, Platform& platform);
void run_rails(Participant& node, Platform& platform);
void run_burn_in(Participant& node, Platform& platform);
void run_gemm(Participant& node, Platform& platform);
void run_memory(Participant& node, Platform& platform);
void run_host_copy(Participant& node, Platform& platform);
void run_peer_copy(Participant& node, Platform& platform);
/// It opens the devices only for a collective that loads the network.
void run_paths(Participant& node, const std::function<Platform&()>& open_platform);
/// Prints the error counters of the whole InfiniBand subnet.
void run_ports();
void run_routes();

/// Whether the test goes on after `done` cycles.
inline bool more_cycles(const Options& options, int64_t done) {
  return options.cycles == 0 || done < options.cycles;
}

}  // namespace muster::probe
