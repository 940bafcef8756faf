#include "node/probe/gpu/libraries.h"

#include <fmt/core.h>

#include "node/probe/failure.h"
#include "node/probe/library.h"

namespace muster::probe {

cuda::Api::Api() {
  const Library library("the NVIDIA driver", {"libcuda.so.1"});
  MUSTER_CUDA_FUNCTIONS(MUSTER_REQUIRE_FUNCTION)
}

std::string cuda::Api::describe(Result result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(result, &name) != kSuccess || error_string(result, &text) != kSuccess)
    return fmt::format("CUDA error {}", result);
  return fmt::format("{} ({})", text, name);
}

cublas::Api::Api(int cuda_version) {
  Strings names;
  for (const int major : {13, 12, 11}) {
    if (major <= cuda_version / 1000 || major == 11) names.push_back(fmt::format("libcublas.so.{}", major));
  }
  const Library library(fmt::format("cuBLAS for this driver's CUDA {}", cuda_version / 1000), names);
  MUSTER_CUBLAS_FUNCTIONS(MUSTER_REQUIRE_FUNCTION)
  MUSTER_CUBLAS_OPTIONAL_FUNCTIONS(MUSTER_FIND_FUNCTION)
}

std::string cublas::Api::describe(Status status) const {
  return status_name == nullptr ? fmt::format("cuBLAS status {}", status) : status_name(status);
}

nccl::Api::Api() {
  const Library library("NCCL", {"libnccl.so.2"});
  MUSTER_NCCL_FUNCTIONS(MUSTER_REQUIRE_FUNCTION)
  MUSTER_NCCL_OPTIONAL_FUNCTIONS(MUSTER_FIND_FUNCTION)
}

std::string nccl::Api::describe(Result result) const {
  const std::string_view detail = last_error == nullptr ? "" : trim(last_error(nullptr));
  return detail.empty() ? error_string(result) : fmt::format("{}: {}", error_string(result), detail);
}

std::string nccl::Api::release() const {
  int code = 0;
  version(&code);
  // The minor version gained a digit with 2.9.
  const int major = code < 10000 ? 1000 : 10000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

GpuLibraries::GpuLibraries(Test test) {
  if (needs_peers(test)) nccl.emplace();
  if (test != Test::kGemm && test != Test::kBurnIn) return;
  int version = 0;
  if (const cuda::Result result = cuda.driver_version(&version); result != cuda::kSuccess)
    throw Failure(Cause::kSetup, "the NVIDIA driver does not work: " + cuda.describe(result));
  cublas.emplace(version);
}

}  // namespace muster::probe
