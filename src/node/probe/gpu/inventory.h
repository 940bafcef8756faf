#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace muster::probe {

struct GpuFacts {
  /// As nvidia-smi numbers it.
  int index = 0;
  /// The driver knows of it and cannot reach it. Nothing else is known then.
  bool lost = false;
  /// Such as 0000:18:00.0.
  std::string pci;
  std::string uuid;
  /// The board's, or "unknown".
  std::string serial;
  std::string name;
  uint64_t memory_bytes = 0;
  /// 0 where NVML counts the host's own use too.
  uint64_t used_bytes = 0;
  /// A container may not see those of others.
  unsigned processes = 0;
  /// Why it seems to be in use, or empty. This process counts too, once it has a context.
  std::string busy;
  /// Only on multi-node NVLink.
  std::string clique;
};

struct GpuInventory {
  /// Empty if NVML does not work, and then `problem` says why.
  std::string driver;
  std::string problem;
  std::vector<GpuFacts> gpus;
};

/// What NVML says now. Never throws Failure.
GpuInventory take_inventory();

}  // namespace muster::probe
