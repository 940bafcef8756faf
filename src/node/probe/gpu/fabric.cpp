#include <fmt/core.h>

#include <optional>

#include "node/probe/failure.h"
#include "node/probe/gpu/gpu.h"
#include "node/probe/gpu/nvml.h"

// What NVML says of the NVLink fabric, in the forms of nvidia-smi, so that one reader serves both.

namespace muster::probe {
namespace {

constexpr std::string_view kFabricColumns =
    "index, uuid, name, fabric.state, fabric.status, "
    "fabric.clusterUuid, fabric.cliqueId, fabric.health.summary, "
    "fabric.health.bandwidth, fabric.health.route_recovery_in_progress, fabric.health.route_unhealthy, "
    "fabric.health.access_timeout_recovery, fabric.health.incorrect_configuration";

std::string fabric_cells(const nvml::FabricHealth& fabric) {
  const auto word = [](unsigned value, std::initializer_list<const char*> words) {
    return value == 0              ? std::string("N/A")
           : value <= words.size() ? words.begin()[value - 1]
                                   : fmt::format("code {}", value);
  };
  // Each pair of bits is 1 for true and 2 for false.
  const auto flag = [&](int shift) { return word(fabric.health_mask >> shift & 3, {"True", "False"}); };
  const bool completed = fabric.state == nvml::kFabricCompleted;
  const std::string status =
      fabric.status == nvml::kSuccess ? "Success" : fmt::format("NVML error {}", fabric.status);
  return join(
      {word(fabric.state, {"Not Started", "In Progress", "Completed"}), completed ? status : "N/A",
       completed ? nvml::uuid_text(fabric.cluster_uuid) : "N/A",
       completed ? std::to_string(fabric.clique_id) : "N/A",
       word(fabric.health_summary, {"Healthy", "Unhealthy", "Limited Capacity"}),
       word(fabric.health_mask & 3, {"Degraded", "Full"}), flag(2), flag(4), flag(6),
       word(fabric.health_mask >> 8 & 15, {"None", "system GUID", "chassis serial number", "no partition",
                                           "too few NVLinks", "GPU firmware", "invalid location"})},
      ", ");
}

/// NVLink 5 counts bytes in a field of its own.
std::optional<uint64_t> kibibytes_of(const nvml::Api& api, nvml::Handle gpu, unsigned link, unsigned field,
                                     unsigned byte_field) {
  for (const unsigned id : {field, byte_field}) {
    nvml::FieldValue value{.field = id, .scope = link};
    if (api.field_values(gpu, 1, &value) == nvml::kSuccess && value.result == nvml::kSuccess)
      return id == field ? value.value : value.value >> 10;
  }
  return std::nullopt;
}

std::string link_lines(const nvml::Api& api, nvml::Handle gpu) {
  std::string lines;
  for (unsigned link = 0; link < nvml::kMostNvlinks && api.link_state != nullptr; ++link) {
    int active = 0;
    if (api.link_state(gpu, link, &active) != nvml::kSuccess) continue;
    lines += fmt::format("\t Link {}: {}\n", link, active != 0 ? "up" : "<inactive>");
    if (const auto sent = kibibytes_of(api, gpu, link, nvml::kFieldSentKibibytes, nvml::kFieldSentBytes))
      lines += fmt::format("\t Link {}: Data Tx: {} KiB\n", link, *sent);
    if (const auto received =
            kibibytes_of(api, gpu, link, nvml::kFieldReceivedKibibytes, nvml::kFieldReceivedBytes))
      lines += fmt::format("\t Link {}: Data Rx: {} KiB\n", link, *received);
  }
  return lines;
}

}  // namespace

int print_fabric() {
  try {
    const nvml::Api api;
    unsigned count = 0;
    api.check(api.count(&count));
    std::string table = std::string(kFabricColumns) + "\n";
    std::string links;
    for (unsigned index = 0; index < count; ++index) {
      nvml::Handle gpu = nullptr;
      std::array<char, nvml::kTextSize> uuid{};
      nvml::Result result = api.by_index(index, &gpu);
      if (result == nvml::kSuccess) result = api.uuid(gpu, uuid.data(), nvml::kTextSize);
      if (result == nvml::kGpuIsLost) {
        table += fmt::format("{}, [GPU is lost], N/A, {}\n", index, fabric_cells({}));
        continue;
      }
      api.check(result);
      // The model says whether the GPU ought to be in a domain.
      std::array<char, nvml::kTextSize> name{};
      const bool named = api.name(gpu, name.data(), nvml::kTextSize) == nvml::kSuccess;
      table += fmt::format("{}, {}, {}, {}\n", index, uuid.data(), named ? name.data() : "N/A",
                           fabric_cells(fabric_of(api, gpu)));
      links += fmt::format("GPU {}: (UUID: {})\n{}", index, uuid.data(), link_lines(api, gpu));
    }
    print_line(std::string(trim(table + links)));
    return 0;
  } catch (const Failure& failure) {
    fmt::print(stderr, "muster-probe: {}\n", one_line(failure.what()));
    return exit_status(failure.cause);
  }
}

}  // namespace muster::probe
