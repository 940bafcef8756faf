#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace muster {

enum class WorkloadManager { kNone, kSlurm, kKubernetes };

/// What can be known of a backend without making it, as when a stored run names it.
struct BackendTraits {
  std::string_view name;
  /// Whose collectives run by default: the probe's `cpu` or `gpu`, or `nccl` where no probe is brought.
  std::string_view collectives = "nccl";
  WorkloadManager manager = WorkloadManager::kNone;
  /// This machine plays the nodes.
  bool plays_nodes = false;
  bool simulated = false;
  /// It has no source of nodes but the user.
  bool needs_nodes = false;
  /// It reads error counters around every job unless it is told not to.
  bool counts = false;

  bool on_slurm() const { return manager == WorkloadManager::kSlurm; }
  /// The operator then carries runs out, and keeps their journals and convictions.
  bool on_kubernetes() const { return manager == WorkloadManager::kKubernetes; }
};

inline constexpr auto kBackends = std::to_array<BackendTraits>({
    {.name = "local", .collectives = "cpu", .plays_nodes = true, .counts = true},
    {.name = "ssh", .collectives = "gpu", .needs_nodes = true, .counts = true},
    {.name = "slurm", .collectives = "gpu", .manager = WorkloadManager::kSlurm, .counts = true},
    {.name = "kubernetes", .collectives = "gpu", .manager = WorkloadManager::kKubernetes},
    // A launcher is promised one call for each group, and counters would take two more.
    {.name = "command", .needs_nodes = true},
    {.name = "sim", .simulated = true},
});

/// An unknown name has the defaults.
inline BackendTraits backend_traits(std::string_view name) {
  const auto* known = std::ranges::find(kBackends, name, &BackendTraits::name);
  return known != kBackends.end() ? *known : BackendTraits();
}

}  // namespace muster
