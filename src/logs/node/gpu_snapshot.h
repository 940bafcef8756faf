#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.h"
#include "logs/complaints.h"

namespace muster {

/// Whether a cluster UUID is empty or all zeros, as it is without multi-node NVLink.
bool is_zero_uuid(std::string_view uuid);

/// A GPU's place in an NVLink fabric, in nvidia-smi's words. What it gives as N/A is empty.
struct FabricState {
  /// nvidia-smi said something of it, if only N/A.
  bool reported = false;
  std::string state;
  std::string status;
  std::string cluster_uuid;
  std::optional<int64_t> clique_id;
  /// What its health section says is wrong.
  Strings problems;

  /// It has joined a fabric which spans nodes, though perhaps no partition of it.
  bool has_joined() const;
  /// "<uuid>.<clique>" if it has, else empty.
  std::string domain() const;

  static void fields(auto& self, auto&& field) {
    field("state", self.state);
    field("status", self.status);
    field("clusterUuid", self.cluster_uuid);
    field("cliqueId", self.clique_id);
    field("problems", self.problems);
  }
};

enum class FabricHealth { kAbsent, kHealthy, kUnhealthy };
constexpr auto names_of(FabricHealth /*unused*/) {
  return std::to_array<std::string_view>({"absent", "healthy", "unhealthy"});
}

/// One GPU as nvidia-smi shows it in any of its formats. What it did not give is empty.
struct GpuState {
  /// Such as gpu3. Empty in an excerpt that does not tell.
  std::string device;
  std::string model;
  std::string pci_address;
  std::string uuid;
  std::string vbios;
  std::string performance_state;
  std::string peer_type;
  /// The words with which the driver refused a query, such as "GPU is lost".
  std::string lost;

  std::optional<bool> ecc_enabled;
  /// Since the driver was loaded, and over the GPU's life.
  std::optional<int64_t> uncorrectable_errors;
  std::optional<int64_t> lifetime_uncorrectable_errors;
  /// Memory that cannot be repaired, and repairs that wait for a reset.
  Strings memory_failures;
  Strings pending_repairs;
  /// "None" where the driver says that it needs none.
  std::string recovery_action;

  std::optional<int64_t> pcie_width;
  std::optional<int64_t> max_pcie_width;
  std::optional<int64_t> pcie_generation;
  std::optional<int64_t> max_pcie_generation;
  /// Those that are active.
  Strings hardware_slowdowns;
  bool thermal_capping = false;
  FabricState fabric;
  /// A field was given that one of the checks reads.
  bool checked = false;

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("model", self.model);
    field("pciAddress", self.pci_address);
    field("uuid", self.uuid);
    field("vbios", self.vbios);
    field("lost", self.lost);
    field("eccEnabled", self.ecc_enabled);
    field("uncorrectableErrors", self.uncorrectable_errors);
    field("lifetimeUncorrectableErrors", self.lifetime_uncorrectable_errors);
    field("memoryFailures", self.memory_failures);
    field("pendingRepairs", self.pending_repairs);
    field("recoveryAction", self.recovery_action);
    field("pcieWidth", self.pcie_width);
    field("maxPcieWidth", self.max_pcie_width);
    field("pcieGeneration", self.pcie_generation);
    field("maxPcieGeneration", self.max_pcie_generation);
    field("hardwareSlowdowns", self.hardware_slowdowns);
    field("thermalCapping", self.thermal_capping);
    field("fabric", self.fabric);
  }
};

/// One node's GPUs at one time.
struct GpuSnapshot {
  static constexpr size_t kMaxGpus = 1024;

  std::string host;
  std::string driver;
  std::optional<int64_t> attached_gpus;
  std::vector<GpuState> gpus;
  /// It is not cut off, and shows every attached GPU.
  bool whole = false;
  /// It also has something to check.
  bool complete = false;
};

/// Takes one of nvidia-smi's fields, by its XML tags, text headings or query name, outermost first and joined
/// by '/'. Fields that no check reads are ignored.
void set_gpu_field(GpuState& gpu, std::string_view path, std::string_view value);

/// What is wrong with the GPU's place in its fabric. Empty if nothing is, or if it has no fabric.
Strings fabric_problems(const GpuState& gpu);
FabricHealth fabric_health(const GpuState& gpu);
void check_gpus(const GpuSnapshot& snapshot, Complaints& complaints);

/// "0000:1a:00" from any of the ways in which nvidia-smi and the kernel write a PCI address; else empty.
std::string short_pci_address(std::string_view text);

}  // namespace muster
