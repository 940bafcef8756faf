#pragma once

#include <string>

#include "node/probe/gpu/functions.h"
#include "node/probe/gpu/nvml_api.h"

namespace muster::probe::nvml {

constexpr unsigned kMostNvlinks = 36;

struct Api {
  MUSTER_NVML_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
  MUSTER_NVML_OPTIONAL_FUNCTIONS(MUSTER_DECLARE_FUNCTION)

  /// Loads and starts the library. Like `check`, it throws a Failure of class setup.
  Api();
  void check(Result result) const;
};

std::string uuid_text(const std::array<unsigned char, 16>& bytes);

/// By the newest call that the driver has. What an older one does not tell stays 0, which means unknown.
FabricHealth fabric_of(const Api& api, Handle gpu);

}  // namespace muster::probe::nvml
