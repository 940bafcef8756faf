#pragma once

#include <map>
#include <string>

namespace muster::probe {

/// What a process finds around it on a node, by name.
using SetupFacts = std::map<std::string, std::string>;

/// From /dev, /sys and /proc under `root`: shared memory, RDMA ports, IMEX and NVIDIA's kernel modules.
void add_system_facts(const std::string& root, SetupFacts& facts);
/// From loading NVML, CUDA and NCCL. It starts no work on a GPU.
void add_gpu_library_facts(SetupFacts& facts);

/// `muster-probe doctor`
void print_setup();

}  // namespace muster::probe
