#include "node/probe/gpu/nvml.h"

#include <fmt/core.h>

#include "node/probe/failure.h"
#include "node/probe/library.h"

namespace muster::probe::nvml {

Api::Api() {
  const Library library("NVML", {"libnvidia-ml.so.1"});
  MUSTER_NVML_FUNCTIONS(MUSTER_REQUIRE_FUNCTION)
  MUSTER_NVML_OPTIONAL_FUNCTIONS(MUSTER_FIND_FUNCTION)
  check(init());
}

void Api::check(Result result) const {
  if (result != kSuccess) throw Failure(Cause::kSetup, fmt::format("NVML: {}", error_string(result)));
}

std::string uuid_text(const std::array<unsigned char, 16>& bytes) {
  std::string uuid;
  for (size_t i = 0; i < bytes.size(); ++i)
    uuid += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  return uuid;
}

FabricHealth fabric_of(const Api& api, Handle gpu) {
  for (const unsigned version : {kFabricVersion3, kFabricVersion2}) {
    FabricHealth fabric{.version = version};
    if (api.fabric_health != nullptr && api.fabric_health(gpu, &fabric) == kSuccess) return fabric;
  }
  FabricInfo old{};
  if (api.fabric == nullptr || api.fabric(gpu, &old) != kSuccess) return {};
  return {
      .cluster_uuid = old.cluster_uuid, .status = old.status, .clique_id = old.clique_id, .state = old.state};
}

}  // namespace muster::probe::nvml
