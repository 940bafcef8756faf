#pragma once

#include <filesystem>
#include <string>

// What the hardware's links allow, in GB/s each way, from a folder that is laid out as /sys. 0 if unknown.

namespace muster::probe {

/// Of the active RDMA ports of the highest rate, together. Slower ones beside them usually serve storage.
double network_rate(const std::filesystem::path& sys);

/// Of the PCIe link of the device at `address`: the most that both of its ends can do. Its present speed
/// would not do, since an idle GPU lowers it.
double pcie_rate(const std::filesystem::path& sys, const std::string& address);

}  // namespace muster::probe
