#pragma once

#include <optional>
#include <string>

#include "node/probe/gpu/cublas_api.h"
#include "node/probe/gpu/cuda_api.h"
#include "node/probe/gpu/functions.h"
#include "node/probe/gpu/nccl_api.h"
#include "node/probe/options.h"

namespace muster::probe {

// Each constructor loads its library, or throws a Failure of class setup.

namespace cuda {
struct Api {
  Api();
  std::string describe(Result result) const;
  MUSTER_CUDA_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
};
}  // namespace cuda

namespace cublas {
struct Api {
  /// The newest that a driver for this CUDA version, such as 12080, can run.
  explicit Api(int cuda_version);
  std::string describe(Status status) const;
  MUSTER_CUBLAS_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
  MUSTER_CUBLAS_OPTIONAL_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
};
}  // namespace cublas

namespace nccl {
struct Api {
  Api();
  std::string describe(Result result) const;
  /// Such as 2.28.9.
  std::string release() const;
  MUSTER_NCCL_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
  MUSTER_NCCL_OPTIONAL_FUNCTIONS(MUSTER_DECLARE_FUNCTION)
};
}  // namespace nccl

/// Only those that the test needs, so that a host without NCCL can still test its GPUs.
struct GpuLibraries {
  explicit GpuLibraries(Test test);

  cuda::Api cuda;
  std::optional<cublas::Api> cublas;
  std::optional<nccl::Api> nccl;
};

}  // namespace muster::probe
