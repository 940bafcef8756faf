#include "support/nccl_output.h"

#include <fmt/core.h>

namespace muster::test {

std::string nccl_banner() {
  return "# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1073741824 step: 1024(factor) warmup iters: 1 iters: "
         "20 validation: 1\n"
         "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
}

std::string nccl_row(uint64_t bytes, double bus_bandwidth, int wrong) {
  const double alg_bandwidth = bus_bandwidth / 2;
  const std::string half =
      fmt::format("{:.1f} {:.2f} {:.2f} {}", static_cast<double>(bytes) / alg_bandwidth / 1e3, alg_bandwidth,
                  bus_bandwidth, wrong);
  return fmt::format("{} {} float sum -1 {} {}\n", bytes, bytes / 4, half, half);
}

std::string nccl_footer(int wrong) {
  return fmt::format("# Out of bounds values : {} {}\n# Avg bus bandwidth    : 1.5\n", wrong,
                     wrong > 0 ? "FAILED" : "OK");
}

std::string nccl_output(double bus_bandwidth, int wrong) {
  return nccl_banner() + nccl_row(1 << 20, bus_bandwidth / 10, wrong) + nccl_row(1 << 30, bus_bandwidth) +
         nccl_footer(wrong);
}

}  // namespace muster::test
