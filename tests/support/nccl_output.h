#pragma once

#include <cstdint>
#include <string>

namespace muster::test {

/// The parts of what nccl-tests prints.
std::string nccl_banner();
std::string nccl_row(uint64_t bytes, double bus_bandwidth, int wrong = 0);
std::string nccl_footer(int wrong = 0);

/// A whole run that peaks at `bus_bandwidth`.
std::string nccl_output(double bus_bandwidth, int wrong = 0);

}  // namespace muster::test
