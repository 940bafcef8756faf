#pragma once

#include <array>
#include <cstddef>

// What the probe uses of NVML. tests/node/probe/abi checks all of it against nvml.h.

namespace muster::probe::nvml {

using Result = int;
using Handle = struct OpaqueDevice*;

constexpr Result kSuccess = 0;
constexpr Result kInsufficientSize = 7;
constexpr Result kGpuIsLost = 15;
constexpr unsigned char kFabricCompleted = 3;
/// Room for any name, UUID or version.
constexpr unsigned kTextSize = 96;

constexpr unsigned kFieldEccCorrected = 3;
constexpr unsigned kFieldEccUncorrected = 4;
constexpr unsigned kFieldNvlinkFlitErrors = 38;
constexpr unsigned kFieldNvlinkDataErrors = 45;
constexpr unsigned kFieldNvlinkReplays = 52;
constexpr unsigned kFieldNvlinkRecoveries = 59;
constexpr unsigned kFieldPowerThrottled = 74;
constexpr unsigned kFieldThermalThrottled = 75;
constexpr unsigned kFieldPcieReplays = 94;
constexpr unsigned kFieldSentKibibytes = 138;
constexpr unsigned kFieldReceivedKibibytes = 139;
constexpr unsigned kFieldSentBytes = 202;
constexpr unsigned kFieldReceivedBytes = 204;
constexpr unsigned kFieldLinkReceiveErrors = 208;
constexpr unsigned kFieldLinkRecoveries = 215;
constexpr unsigned kFieldPowerBraked = 271;
constexpr int kUnsignedInt = 1;

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  Result result;
  /// A union, of which a narrower type takes the low bytes.
  unsigned long long value;
};

struct PciInfo {
  std::array<char, 16> bus_id_legacy;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};

struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24;
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

struct FabricInfo {
  std::array<unsigned char, 16> cluster_uuid;
  Result status;
  unsigned clique_id;
  unsigned char state;
};

/// Version 2 ends before the summary.
struct FabricHealth {
  unsigned version;
  std::array<unsigned char, 16> cluster_uuid;
  Result status;
  unsigned clique_id;
  unsigned char state;
  unsigned health_mask;
  unsigned char health_summary;
};
constexpr unsigned kFabricVersion2 = offsetof(FabricHealth, health_summary) | 2U << 24;
constexpr unsigned kFabricVersion3 = sizeof(FabricHealth) | 3U << 24;

struct ProcessInfo;

// F(member, symbol, type). Drivers from 510 on have all but the optional ones.
#define MUSTER_NVML_FUNCTIONS(F)                                              \
  F(init, nvmlInit_v2, Result())                                              \
  F(error_string, nvmlErrorString, const char*(Result))                       \
  F(driver_version, nvmlSystemGetDriverVersion, Result(char*, unsigned))      \
  F(count, nvmlDeviceGetCount_v2, Result(unsigned*))                          \
  F(by_index, nvmlDeviceGetHandleByIndex_v2, Result(unsigned, Handle*))       \
  F(name, nvmlDeviceGetName, Result(Handle, char*, unsigned))                 \
  F(uuid, nvmlDeviceGetUUID, Result(Handle, char*, unsigned))                 \
  F(serial, nvmlDeviceGetSerial, Result(Handle, char*, unsigned))             \
  F(pci, nvmlDeviceGetPciInfo_v3, Result(Handle, PciInfo*))                   \
  F(memory, nvmlDeviceGetMemoryInfo_v2, Result(Handle, Memory*))              \
  F(field_values, nvmlDeviceGetFieldValues, Result(Handle, int, FieldValue*)) \
  F(processes, nvmlDeviceGetComputeRunningProcesses_v3, Result(Handle, unsigned*, ProcessInfo*))
#define MUSTER_NVML_OPTIONAL_FUNCTIONS(F)                                      \
  F(fabric, nvmlDeviceGetGpuFabricInfo, Result(Handle, FabricInfo*))           \
  F(fabric_health, nvmlDeviceGetGpuFabricInfoV, Result(Handle, FabricHealth*)) \
  F(link_state, nvmlDeviceGetNvLinkState, Result(Handle, unsigned, int*))      \
  F(numa_node, nvmlDeviceGetNumaNodeId, Result(Handle, unsigned*))

}  // namespace muster::probe::nvml
