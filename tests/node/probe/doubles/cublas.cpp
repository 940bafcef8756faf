#include <cstring>

#include "node/probe/doubles/machine.h"
#include "node/probe/gpu/cublas_api.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace muster::probe::cublas {

using namespace doubles;

MUSTER_CUBLAS_FUNCTIONS(MUSTER_EXPORT_FUNCTION)

struct OpaqueHandle {
  Gpu& gpu;
  cuda::Stream stream = nullptr;
};

namespace {

constexpr Status kExecutionFailed = 13;

/// A matrix as BLAS has it: column by column.
struct Operand {
  Operand(const Gpu& gpu, const void* address, int operation, size_t own_rows, size_t own_columns,
          size_t own_lead)
      : transposed(operation == kTransposed), rows(own_rows), columns(own_columns), lead(own_lead) {
    require(lead >= (transposed ? columns : rows), "a leading dimension covers a column");
    pairs = resolve(gpu, address, lead * (transposed ? rows : columns) * 2);
  }

  /// After the operation, without gaps.
  std::vector<float> widen() const {
    std::vector<float> values(rows * columns);
    for (size_t column = 0; column < columns; ++column) {
      for (size_t row = 0; row < rows; ++row) {
        const size_t at = transposed ? row * lead + column : column * lead + row;
        values[column * rows + row] = std::bit_cast<float>(pairs[at / 2] >> (at % 2 * 16) << 16);
      }
    }
    return values;
  }

  bool transposed;
  size_t rows;
  size_t columns;
  size_t lead;
  const Word* pairs = nullptr;
};

void multiply(const Operand& a, const Operand& b, float alpha, Word* c, size_t lead) {
  const std::vector<float> left = a.widen();
  const std::vector<float> right = b.widen();
  for (size_t column = 0; column < b.columns; ++column) {
    std::vector<float> sums(a.rows);
    for (size_t k = 0; k < a.columns; ++k) {
      const float factor = alpha * right[column * b.rows + k];
      for (size_t row = 0; row < a.rows; ++row) sums[row] += left[k * a.rows + row] * factor;
    }
    std::memcpy(c + column * lead, sums.data(), sums.size() * sizeof(float));
  }
}

}  // namespace

extern "C" {

Status cublasCreate_v2(Handle* handle) {
  *handle = new OpaqueHandle{current_gpu()};
  return kSuccess;
}

Status cublasSetStream_v2(Handle handle, cuda::Stream stream) {
  handle->stream = stream;
  return kSuccess;
}

Status cublasGemmEx(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                    const void* a, int a_type, int a_lead, const void* b, int b_type, int b_lead,
                    const void* beta, void* c, int c_type, int c_lead, int compute, int /*algorithm*/) {
  Queue& queue = Queue::of(handle->stream);
  Gpu& gpu = queue.gpu;
  require(&handle->gpu == &gpu, "a cuBLAS handle is of the current context");
  require(a_type == kBfloat16 && b_type == kBfloat16 && c_type == kFloat && compute == kComputeFloat &&
              *static_cast<const float*>(beta) == 0 && c_lead >= m,
          "the double multiplies bfloat16 into float");
  if (gpu.sticky_error != cuda::kSuccess) return kExecutionFailed;
  queue.push([=, &gpu, left = Operand(gpu, a, a_operation, m, k, a_lead),
              right = Operand(gpu, b, b_operation, k, n, b_lead), scale = *static_cast<const float*>(alpha),
              product = resolve(gpu, c, sizeof(float) * c_lead * n)] {
    multiply(left, right, scale, product, c_lead);
    Word& entry = product[n / 3 * c_lead + m / 3];
    if (++gpu.products == 4 && has_fault("corrupt", gpu.slot)) entry ^= 1;
    if (has_fault("miscompute", gpu.slot)) entry = std::bit_cast<Word>(std::bit_cast<float>(entry) + 1);
    return 2.0 * m * n * k / (kGemmTflops * gpu.speed() * 1e12);
  });
  return kSuccess;
}

}  // extern "C"
}  // namespace muster::probe::cublas
// NOLINTEND(readability-identifier-naming)
