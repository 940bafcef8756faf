#include <cublas_v2.h>

#include "node/probe/abi/same_abi.h"
#include "node/probe/gpu/cublas_api.h"

// In C++ the header overloads cublasGemmEx. The library's own is the one that takes a compute type.
using ExportedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                    const void*, const void*, cudaDataType, int, const void*, cudaDataType,
                                    int, const void*, void*, cudaDataType, int, cublasComputeType_t,
                                    cublasGemmAlgo_t);
static_assert(std::is_pointer_v<decltype(static_cast<ExportedGemm*>(&cublasGemmEx))>);
ExportedGemm exported_gemm;
#define cublasGemmEx exported_gemm

namespace muster::probe::cublas {

MUSTER_CUBLAS_FUNCTIONS(MUSTER_CHECK_FUNCTION)
MUSTER_CUBLAS_OPTIONAL_FUNCTIONS(MUSTER_CHECK_FUNCTION)

static_assert(kSuccess == CUBLAS_STATUS_SUCCESS);
static_assert(kAsIs == CUBLAS_OP_N);
static_assert(kTransposed == CUBLAS_OP_T);
static_assert(kFloat == CUDA_R_32F);
static_assert(kBfloat16 == CUDA_R_16BF);
static_assert(kComputeFloat == CUBLAS_COMPUTE_32F);
static_assert(kDefaultAlgorithm == CUBLAS_GEMM_DEFAULT);

}  // namespace muster::probe::cublas
