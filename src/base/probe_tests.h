#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace muster {

/// What muster-probe takes as its first word, and so all that an agent may be asked to run.
inline constexpr auto kProbeTests =
    std::to_array<std::string_view>({"all-reduce", "all-gather", "reduce-scatter", "alltoall", "sendrecv",
                                     "rails", "paths", "burn-in", "gemm", "memory", "host-copy", "peer-copy",
                                     "ports", "routes", "counters", "survey", "fabric", "doctor"});

/// What burn-in takes when it is not told.
inline constexpr std::chrono::minutes kBurnInDuration{10};
inline constexpr std::chrono::minutes kBurnInWindow{1};

/// Under an agent, this variable asks a collective that settles to keep its process for the next group.
inline constexpr const char* kKeepVariable = "MUSTER_PROBE_KEEP";
/// On the probe's link, the peer that stands for the agent itself.
inline constexpr uint32_t kAgentPeer = UINT32_MAX;

inline bool is_probe_test(std::string_view word) {
  return std::ranges::find(kProbeTests, word) != kProbeTests.end();
}

}  // namespace muster
