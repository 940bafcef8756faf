#pragma once

#include <cstdint>
#include <string>

#include "node/probe/gpu/cuda_api.h"
#include "node/probe/pattern.h"

namespace muster::probe {

/// The parameters that all three kernels take, in their order.
struct KernelArguments {
  cuda::Address words = 0;
  /// For `compare`.
  cuda::Address expected = 0;
  /// The 64-bit count that `check` and `compare` add to.
  cuda::Address wrong = 0;
  uint64_t count = 0;
  DataPattern pattern;
};

/// The kernels `fill`, `check` and `compare`, which do what Device's functions of those names say, with any
/// one-dimensional grid. They are PTX, which the driver compiles, so no toolkit is needed to build them.
std::string kernel_source();

}  // namespace muster::probe
