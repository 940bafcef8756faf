#include "probe/gpu/nvml.h"

#include <fmt/core.h>

#include "probe/failure.h"
#include "probe/library.h"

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

}  // namespace muster::probe::nvml
