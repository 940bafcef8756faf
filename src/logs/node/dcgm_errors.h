#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "logs/observation.h"

namespace muster {

/// Why one of DCGM's tests failed or warned. Tables, and often version 3, give only the text.
struct DcgmWarning {
  std::string text;
  int64_t id = 0;
  int64_t category = 0;
};

/// kGpu if it convicts the GPU; otherwise kBusy or kConfiguration.
FailureClass class_of(const DcgmWarning& warning, std::string_view test);

}  // namespace muster
