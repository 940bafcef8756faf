#include <nvml.h>

#include "node/probe/abi/same_abi.h"
#include "node/probe/gpu/nvml_api.h"

namespace muster::probe::nvml {

MUSTER_NVML_FUNCTIONS(MUSTER_CHECK_FUNCTION)
MUSTER_NVML_OPTIONAL_FUNCTIONS(MUSTER_CHECK_FUNCTION)

static_assert(kSuccess == NVML_SUCCESS);
static_assert(kInsufficientSize == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(kGpuIsLost == NVML_ERROR_GPU_IS_LOST);
static_assert(kFabricCompleted == NVML_GPU_FABRIC_STATE_COMPLETED);
static_assert(kTextSize >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(kTextSize >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(kTextSize >= NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);
static_assert(Memory().version == nvmlMemory_v2);

static_assert(kFieldEccCorrected == NVML_FI_DEV_ECC_SBE_VOL_TOTAL);
static_assert(kFieldEccUncorrected == NVML_FI_DEV_ECC_DBE_VOL_TOTAL);
static_assert(kFieldNvlinkFlitErrors == NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL);
static_assert(kFieldNvlinkDataErrors == NVML_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL);
static_assert(kFieldNvlinkReplays == NVML_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL);
static_assert(kFieldNvlinkRecoveries == NVML_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL);
static_assert(kFieldPowerThrottled == NVML_FI_DEV_PERF_POLICY_POWER);
static_assert(kFieldThermalThrottled == NVML_FI_DEV_PERF_POLICY_THERMAL);
static_assert(kFieldPcieReplays == NVML_FI_DEV_PCIE_REPLAY_COUNTER);
#ifdef NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN
static_assert(kFieldLinkReceiveErrors == NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS);
static_assert(kFieldLinkRecoveries == NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS);
static_assert(kFieldPowerBraked == NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN);
#endif
static_assert(kFieldSentKibibytes == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX);
static_assert(kFieldReceivedKibibytes == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX);
static_assert(kFieldSentBytes == NVML_FI_DEV_NVLINK_COUNT_XMIT_BYTES);
static_assert(kFieldReceivedBytes == NVML_FI_DEV_NVLINK_COUNT_RCV_BYTES);
static_assert(kFabricVersion2 == nvmlGpuFabricInfo_v2 && kFabricVersion3 == nvmlGpuFabricInfo_v3);
static_assert(kUnsignedInt == NVML_VALUE_TYPE_UNSIGNED_INT);

MUSTER_CHECK_FIELD(FieldValue, field, nvmlFieldValue_t, fieldId);
MUSTER_CHECK_FIELD(FieldValue, scope, nvmlFieldValue_t, scopeId);
MUSTER_CHECK_FIELD(FieldValue, type, nvmlFieldValue_t, valueType);
MUSTER_CHECK_FIELD(FieldValue, result, nvmlFieldValue_t, nvmlReturn);
MUSTER_CHECK_FIELD(FieldValue, value, nvmlFieldValue_t, value);
MUSTER_CHECK_FIELD(PciInfo, bus_id_legacy, nvmlPciInfo_t, busIdLegacy);
MUSTER_CHECK_FIELD(PciInfo, domain, nvmlPciInfo_t, domain);
MUSTER_CHECK_FIELD(PciInfo, bus, nvmlPciInfo_t, bus);
MUSTER_CHECK_FIELD(PciInfo, device, nvmlPciInfo_t, device);
MUSTER_CHECK_FIELD(PciInfo, device_id, nvmlPciInfo_t, pciDeviceId);
MUSTER_CHECK_FIELD(PciInfo, subsystem_id, nvmlPciInfo_t, pciSubSystemId);
MUSTER_CHECK_FIELD(PciInfo, bus_id, nvmlPciInfo_t, busId);
MUSTER_CHECK_FIELD(Memory, version, nvmlMemory_v2_t, version);
MUSTER_CHECK_FIELD(Memory, total, nvmlMemory_v2_t, total);
MUSTER_CHECK_FIELD(Memory, reserved, nvmlMemory_v2_t, reserved);
MUSTER_CHECK_FIELD(Memory, free, nvmlMemory_v2_t, free);
MUSTER_CHECK_FIELD(Memory, used, nvmlMemory_v2_t, used);
MUSTER_CHECK_FIELD(FabricInfo, cluster_uuid, nvmlGpuFabricInfo_t, clusterUuid);
MUSTER_CHECK_FIELD(FabricInfo, status, nvmlGpuFabricInfo_t, status);
MUSTER_CHECK_FIELD(FabricInfo, clique_id, nvmlGpuFabricInfo_t, cliqueId);
MUSTER_CHECK_FIELD(FabricInfo, state, nvmlGpuFabricInfo_t, state);
MUSTER_CHECK_FIELD(FabricHealth, cluster_uuid, nvmlGpuFabricInfo_v3_t, clusterUuid);
MUSTER_CHECK_FIELD(FabricHealth, status, nvmlGpuFabricInfo_v3_t, status);
MUSTER_CHECK_FIELD(FabricHealth, clique_id, nvmlGpuFabricInfo_v3_t, cliqueId);
MUSTER_CHECK_FIELD(FabricHealth, state, nvmlGpuFabricInfo_v3_t, state);
MUSTER_CHECK_FIELD(FabricHealth, health_mask, nvmlGpuFabricInfo_v3_t, healthMask);
MUSTER_CHECK_FIELD(FabricHealth, health_summary, nvmlGpuFabricInfo_v3_t, healthSummary);

}  // namespace muster::probe::nvml
