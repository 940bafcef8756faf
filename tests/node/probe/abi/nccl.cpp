#include <nccl.h>

#include "node/probe/abi/same_abi.h"
#include "node/probe/gpu/nccl_api.h"

namespace muster::probe::nccl {

MUSTER_NCCL_FUNCTIONS(MUSTER_CHECK_FUNCTION)
MUSTER_NCCL_OPTIONAL_FUNCTIONS(MUSTER_CHECK_FUNCTION)

static_assert(kSuccess == ncclSuccess);
static_assert(kUnhandledCudaError == ncclUnhandledCudaError);
static_assert(kSystemError == ncclSystemError);
static_assert(kInvalidArgument == ncclInvalidArgument);
static_assert(kInvalidUsage == ncclInvalidUsage);
static_assert(kRemoteError == ncclRemoteError);
static_assert(kInProgress == ncclInProgress);
static_assert(kFloat == ncclFloat);
static_assert(kSum == ncclSum);

}  // namespace muster::probe::nccl
