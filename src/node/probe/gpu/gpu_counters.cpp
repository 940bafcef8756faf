#include <fmt/core.h>

#include <utility>
#include <vector>

#include "node/probe/counters.h"
#include "node/probe/failure.h"
#include "node/probe/gpu/nvml.h"

namespace muster::probe {
namespace {

struct CountedField {
  unsigned id;
  const char* name;
  /// NVLink 5 has no totals, so each link is asked.
  unsigned scopes = 1;
};

constexpr auto kCountedFields = std::to_array<CountedField>({
    {nvml::kFieldEccCorrected, "eccCorrected"},
    {nvml::kFieldEccUncorrected, "eccUncorrected"},
    {nvml::kFieldPcieReplays, "pcieReplays"},
    {nvml::kFieldPowerThrottled, "powerThrottledNs"},
    {nvml::kFieldThermalThrottled, "thermalThrottledNs"},
    {nvml::kFieldPowerBraked, "powerBrakedNs"},
    {nvml::kFieldNvlinkFlitErrors, "nvlinkErrors"},
    {nvml::kFieldNvlinkDataErrors, "nvlinkErrors"},
    {nvml::kFieldNvlinkReplays, "nvlinkReplays"},
    {nvml::kFieldNvlinkRecoveries, "nvlinkRecoveries"},
    {nvml::kFieldLinkReceiveErrors, "nvlinkErrors", nvml::kMostNvlinks},
    {nvml::kFieldLinkRecoveries, "nvlinkRecoveries", nvml::kMostNvlinks},
});

void add_values(const nvml::Api& api, nvml::Handle gpu, std::vector<nvml::FieldValue> values,
                const Counters::key_type& key, Counters& counters) {
  if (api.field_values(gpu, static_cast<int>(values.size()), values.data()) != nvml::kSuccess) return;
  for (const nvml::FieldValue& value : values) {
    if (value.result != nvml::kSuccess) continue;
    counters[key] += value.type == nvml::kUnsignedInt ? static_cast<uint32_t>(value.value) : value.value;
  }
}

/// An older driver may refuse a whole call over a field or a link that it does not know, so they are asked
/// apart.
void add_fields(const nvml::Api& api, nvml::Handle gpu, const std::string& device, Counters& counters) {
  constexpr unsigned kLinksOfOlderDrivers = 18;
  for (const CountedField& field : kCountedFields) {
    std::vector<nvml::FieldValue> values;
    for (unsigned scope = 0; scope < field.scopes; ++scope) {
      values.push_back({.field = field.id, .scope = scope});
      if (values.size() == kLinksOfOlderDrivers || scope + 1 == field.scopes)
        add_values(api, gpu, std::exchange(values, {}), {device, field.name}, counters);
    }
  }
}

}  // namespace

GpuNames add_gpu_counters(Counters& counters) {
  GpuNames names;
  try {
    const nvml::Api api;
    unsigned count = 0;
    api.check(api.count(&count));
    for (unsigned index = 0; index < count; ++index) {
      nvml::Handle gpu = nullptr;
      nvml::PciInfo pci{};
      if (api.by_index(index, &gpu) != nvml::kSuccess || api.pci(gpu, &pci) != nvml::kSuccess) continue;
      const std::string name = fmt::format("gpu{}", index);
      names[fmt::format("{:04x}:{:02x}:{:02x}", pci.domain, pci.bus, pci.device)] = name;
      add_fields(api, gpu, name, counters);
    }
  } catch (const Failure&) {
    // Without a driver there is nothing to count.
  }
  return names;
}

}  // namespace muster::probe
