#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "node/probe/doubles/machine.h"
#include "node/probe/gpu/nvml_api.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace muster::probe::nvml {

using namespace doubles;

MUSTER_NVML_FUNCTIONS(MUSTER_EXPORT_FUNCTION)
MUSTER_NVML_OPTIONAL_FUNCTIONS(MUSTER_EXPORT_FUNCTION)

struct OpaqueDevice {
  int slot;
};

namespace {

constexpr Result kNotSupported = 3;
constexpr Result kVersionMismatch = 18;

std::vector<OpaqueDevice> devices;
bool started = false;

int clique() { return setting("DOUBLE_CLIQUE", 0); }

}  // namespace

extern "C" {

Result nvmlInit_v2() {
  if (has_fault("driver-mismatch")) return kVersionMismatch;
  if (std::exchange(started, true)) return kSuccess;
  for (const int slot : filled_slots()) devices.push_back({slot});
  return kSuccess;
}

const char* nvmlErrorString(Result /*result*/) { return "a planted fault"; }

Result nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "%s", has_fault("old-driver") ? "535.0.0" : "580.0.0");
  return kSuccess;
}

Result nvmlDeviceGetCount_v2(unsigned* count) {
  require(started, "NVML is initialized");
  *count = devices.size();
  return kSuccess;
}

Result nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* device) {
  *device = &devices.at(index);
  return is_lost((*device)->slot) ? kGpuIsLost : kSuccess;
}

Result nvmlDeviceGetName(Handle /*device*/, char* name, unsigned size) {
  std::snprintf(name, size, "Simulated GPU");
  return kSuccess;
}

Result nvmlDeviceGetSerial(Handle device, char* serial, unsigned size) {
  std::snprintf(serial, size, "165000000000%d", device->slot);
  return kSuccess;
}
Result nvmlDeviceGetUUID(Handle device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "GPU-00000000-0000-0000-0000-%012x", device->slot);
  return kSuccess;
}

Result nvmlDeviceGetPciInfo_v3(Handle device, PciInfo* pci) {
  *pci = {.bus = pci_bus(device->slot)};
  return kSuccess;
}

Result nvmlDeviceGetMemoryInfo_v2(Handle device, Memory* memory) {
  require(memory->version == Memory().version, "a struct carries its version");
  memory->total = memory_bytes();
  memory->reserved = memory->total / 20;
  memory->used = has_fault("busy-hidden", device->slot) || clique() != 0 ? memory->total / 2 : 0;
  memory->free = memory->total - memory->reserved - memory->used;
  return kSuccess;
}

Result nvmlDeviceGetComputeRunningProcesses_v3(Handle device, unsigned* count, ProcessInfo* /*processes*/) {
  require(*count == 0, "the double only counts processes");
  *count = has_fault("busy", device->slot) ? 1 : 0;
  static std::atomic<int> looks = 0;
  if (has_fault("busy-later", device->slot) && ++looks > 2) *count = 2;
  return *count == 0 ? kSuccess : kInsufficientSize;
}

Result nvmlDeviceGetFieldValues(Handle device, int count, FieldValue* values) {
  const char* marker = std::getenv("DOUBLE_WORN");
  const bool worn = device->slot == 1 && marker != nullptr && access(marker, F_OK) == 0;
  for (FieldValue& value : std::span(values, count)) {
    // As a driver that knows of 18 links may.
    if (value.field == kFieldLinkReceiveErrors && value.scope >= 18) return kNotSupported;
    if (value.field == kFieldSentKibibytes || value.field == kFieldReceivedBytes) {
      value.result = kSuccess;
      value.value = 4096;
      continue;
    }
    const bool known = value.field == kFieldEccCorrected || value.field == kFieldLinkReceiveErrors;
    value.result = known ? kSuccess : kNotSupported;
    value.type = kUnsignedInt;
    // The union's other bytes are undefined.
    value.value = 0xDEAD'0000'0000ULL * (worn ? 2 : 1) + (worn ? 5 : 0);
  }
  return kSuccess;
}

Result nvmlDeviceGetGpuFabricInfo(Handle /*device*/, FabricInfo* fabric) {
  *fabric = {.clique_id = static_cast<unsigned>(clique()), .state = kFabricCompleted};
  for (size_t i = 0; clique() != 0 && i < fabric->cluster_uuid.size(); ++i)
    fabric->cluster_uuid[i] = 0x11 * i;
  return kSuccess;
}

Result nvmlDeviceGetGpuFabricInfoV(Handle device, FabricHealth* fabric) {
  if (fabric->version != kFabricVersion2) return kVersionMismatch;
  FabricInfo plain{};
  nvmlDeviceGetGpuFabricInfo(device, &plain);
  const unsigned mask = has_fault("fabric-degraded", device->slot) ? 0x1A9 : 0x1AA;
  *fabric = {fabric->version, plain.cluster_uuid, plain.status, plain.clique_id, plain.state, mask, 0};
  return kSuccess;
}

Result nvmlDeviceGetNvLinkState(Handle device, unsigned link, int* active) {
  *active = link == 5 && has_fault("link-down", device->slot) ? 0 : 1;
  return link < 18 ? kSuccess : kNotSupported;
}

Result nvmlDeviceGetNumaNodeId(Handle device, unsigned* node) {
  *node = 2 + device->slot;
  return clique() == 0 ? kNotSupported : kSuccess;
}

}  // extern "C"
}  // namespace muster::probe::nvml
// NOLINTEND(readability-identifier-naming)
