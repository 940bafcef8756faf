#pragma once

// Test doubles of libcuda, cuBLAS, NCCL and NVML. They compute on host memory, refuse calls that break
// the real libraries' rules, and report simulated times. To use them, build the target gpu_doubles and set
// LD_LIBRARY_PATH to tests/node/probe/doubles in the build folder.
//
//   DOUBLE_GPUS     GPUs on each node (2)
//   DOUBLE_MEMORY   memory of each, in MiB (16); the probe's sizes shrink to fit it
//   DOUBLE_CLIQUE   a number: the nodes share NVLink, and their GPUs are NUMA nodes, as on GB200
//   DOUBLE_WORN     a path: once a file is there, error counters of GPU 1 have gone up
//   DOUBLE_CALLS    a path: a line with the node's name is added for each cuInit, and each large allocation
//   DOUBLE_FAULTS   KIND:GPU[:NODE],...  NODE is a MUSTER_NODE or a MUSTER_NODE_RANK; without it, every node
//
//   slow             the GPU does all at half speed, and so do collectives that it is in
//   slow-rail        its NIC has half the speed
//   corrupt          its fourth matrix product has one wrong bit
//   miscompute       all its products have the same wrong entry
//   corrupt-copy     large copies that it makes have a wrong bit
//   corrupt-link     so have those between it and the next GPU
//   missing          it is not there at all
//   lost             it has fallen off the bus
//   link-down        its NVLink 5 is down
//   fabric-degraded  NVML says that its fabric bandwidth is degraded
//   busy             NVML lists a process on it
//   busy-hidden      half its memory is used, by no process that NVML lists
//   busy-later       NVML lists a second process on it, once the probe has looked twice
//   exclusive        another process has it in exclusive mode
//   full             there is no memory for a context
//   ecc              an uncorrectable error, once it has done some work
//   launch-failure   likewise
//   stuck            likewise, but it stops without an error
//   falls-off        it is stuck likewise, and NVML then calls it lost
//   bad-kernels      its `check` kernel sees nothing
//   nccl-error       its fourth collective fails on the network, and its peers see a remote error
//   nccl-hang        its fourth collective never ends
//   nccl-hang-later  the second communicator of a process never starts
//   nccl-corrupt     it receives a wrong bit in every large collective
//   nccl-shm         NCCL cannot start, for lack of /dev/shm
//   old-driver       the driver supports only CUDA 12, and there is only cuBLAS 13 (GPU is ignored)
//   driver-mismatch  the kernel module is of another version (GPU is ignored)
//
// A healthy node shows the figures below. CUDA_VISIBLE_DEVICES, as a list of numbers, is honoured.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace muster::doubles {

constexpr double kGemmTflops = 600;
constexpr double kMemoryGbps = 3000;
constexpr double kHostGbps = 50;
constexpr double kPeerGbps = 400;
/// Bus bandwidth over NVLink.
constexpr double kNvlinkGbps = 450;
/// A collective between nodes gets one of these for each of its GPUs on a node.
constexpr double kRailGbps = 48;

int setting(const char* name, int otherwise);
uint64_t memory_bytes();
void log_call(std::string_view what);
/// Also logs whether another process of this node has started CUDA and still runs.
void log_start();

/// GPUs are numbered by their slot.
bool has_fault(std::string_view kind, int slot);
bool has_fault(std::string_view kind);
/// The slots that hold a GPU, in order.
std::vector<int> filled_slots();
inline unsigned pci_bus(int slot) { return 0x1A + 0x10 * slot; }

}  // namespace muster::doubles
