#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "logs/node/gpu_snapshot.h"

namespace muster {
namespace {

// Elsewhere a healthy GPU has a zero UUID and clique 0, or no fabric at all.
bool is_built_for_multi_node_nvlink(const GpuState& gpu) {
  return (contains(gpu.model, "GB200") || contains(gpu.model, "GB300")) &&
         gpu.peer_type != "Direct Connected";
}

// Smaller cards are often fitted to narrow slots: a healthy T4 or A10G in a cloud shows x8 of x16.
// A Grace superchip's data does not go over PCIe.
bool should_be_wider(const GpuState& gpu, const GpuSnapshot& snapshot) {
  constexpr auto kAlwaysFullWidth =
      std::to_array<std::string_view>({"SXM", " A100", " A800", " H100", " H20", " H800", " B200", " B300"});
  const std::string model = " " + gpu.model + " ";
  const auto is_model = [&](std::string_view name) {
    return contains(model, name) && !contains(model, "RTX");
  };
  const auto is_wider_twin = [&](const GpuState& other) {
    return other.model == gpu.model && other.pcie_width > gpu.pcie_width;
  };
  return std::ranges::any_of(kAlwaysFullWidth, is_model) || std::ranges::any_of(snapshot.gpus, is_wider_twin);
}

void check_gpu(const GpuState& gpu, const GpuSnapshot& snapshot, Complaints& complaints) {
  const Site site{.host = snapshot.host, .device = gpu.device.empty() ? gpu.pci_address : gpu.device};
  const auto fault = [&](std::string message) {
    complaints.add_fault(FailureClass::kGpu, site, std::move(message));
  };
  const auto warn = [&](std::string message) {
    complaints.add_warning(FailureClass::kGpu, site, std::move(message));
  };
  if (!gpu.lost.empty()) return fault("the driver cannot reach it: " + gpu.lost);

  for (const std::string& failure : gpu.memory_failures) fault(failure);
  if (gpu.uncorrectable_errors > 0) {
    fault(count_of(static_cast<size_t>(*gpu.uncorrectable_errors), "uncorrectable ECC error") +
          " since the driver was loaded");
  } else if (gpu.lifetime_uncorrectable_errors > 0) {
    warn(count_of(static_cast<size_t>(*gpu.lifetime_uncorrectable_errors), "uncorrectable ECC error") +
         " in its life, none since the driver was loaded");
  }
  for (const std::string& repair : gpu.pending_repairs) fault(repair + " waits for a GPU reset");
  if (!gpu.recovery_action.empty() && gpu.recovery_action != "None")
    fault("the driver asks for a recovery action: " + gpu.recovery_action);
  if (gpu.ecc_enabled == false) warn("ECC is off");

  if (gpu.pcie_width && gpu.pcie_width < gpu.max_pcie_width) {
    std::string message = fmt::format("its PCIe link is x{} of x{}", *gpu.pcie_width, *gpu.max_pcie_width);
    should_be_wider(gpu, snapshot) ? fault(std::move(message)) : warn(std::move(message));
  }
  // An idle GPU slows its link to save power.
  if (gpu.pcie_generation && gpu.pcie_generation < gpu.max_pcie_generation && gpu.performance_state == "P0")
    warn(fmt::format("its PCIe link is at generation {} of {}", *gpu.pcie_generation,
                     *gpu.max_pcie_generation));

  if (!gpu.hardware_slowdowns.empty())
    fault("the hardware has cut its clocks: " + join(gpu.hardware_slowdowns, ", "));
  if (gpu.thermal_capping) warn("the driver has lowered its clocks to keep it cool");

  if (const Strings problems = fabric_problems(gpu); !problems.empty())
    complaints.add_fault(FailureClass::kNetwork, site, "NVLink fabric: " + join(problems, "; "));
}

}  // namespace

bool is_zero_uuid(std::string_view uuid) { return uuid.find_first_not_of("0-") == std::string_view::npos; }

bool FabricState::has_joined() const {
  // A query may leave out the state and the status.
  return (state.empty() || state == "Completed") && (status.empty() || status == "Success") &&
         !is_zero_uuid(cluster_uuid) && clique_id;
}

std::string FabricState::domain() const {
  return has_joined() ? fmt::format("{}.{}", cluster_uuid, clique_id.value_or(0)) : "";
}

Strings fabric_problems(const GpuState& gpu) {
  const FabricState& fabric = gpu.fabric;
  Strings problems = fabric.problems;
  const bool must_join = is_built_for_multi_node_nvlink(gpu);
  const bool says_none = (fabric.reported && fabric.state.empty()) ||
                         (!fabric.cluster_uuid.empty() && is_zero_uuid(fabric.cluster_uuid));
  if (!fabric.state.empty() && fabric.state != "Completed") {
    problems.push_back("its state is " + fabric.state);
  } else if (!fabric.status.empty() && fabric.status != "Success") {
    problems.push_back("its status is " + fabric.status);
  } else if (must_join && says_none) {
    problems.emplace_back("it has joined no NVLink domain");
  } else if (must_join && fabric.clique_id == 0) {
    problems.emplace_back("it is in no partition (clique 0)");
  }
  return problems;
}

FabricHealth fabric_health(const GpuState& gpu) {
  if (!fabric_problems(gpu).empty()) return FabricHealth::kUnhealthy;
  return gpu.fabric.state.empty() && !gpu.fabric.has_joined() ? FabricHealth::kAbsent
                                                              : FabricHealth::kHealthy;
}

void check_gpus(const GpuSnapshot& snapshot, Complaints& complaints) {
  std::set<std::string> domains;
  for (const GpuState& gpu : snapshot.gpus) {
    check_gpu(gpu, snapshot, complaints);
    if (std::string domain = gpu.fabric.domain(); !domain.empty()) domains.insert(std::move(domain));
  }
  if (domains.size() > 1) {
    complaints.add_warning(
        FailureClass::kNetwork, {.host = snapshot.host},
        "its GPUs are in different NVLink cliques: " + join({domains.begin(), domains.end()}, ", "));
  }
}

}  // namespace muster
