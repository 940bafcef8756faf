#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace muster::probe {

/// Values by device and name. One that cannot be read is absent.
using Counters = std::map<std::pair<std::string, std::string>, uint64_t>;
/// GPUs' names by PCI address, as the kernel writes it in an Xid: 0000:18:00.
using GpuNames = std::map<std::string, std::string>;

/// ECC, PCIe, NVLink and throttling, from NVML. Adds nothing where there is no driver.
GpuNames add_gpu_counters(Counters& counters);
/// The error counters of each port under `folder`, which is laid out as /sys/class/infiniband.
void add_infiniband_counters(const std::string& folder, Counters& counters);
/// How often each of `interfaces`, with commas between them, has lost its carrier. `folder` is laid out as
/// /sys/class/net.
void add_interface_counters(const std::string& folder, std::string_view interfaces, Counters& counters);
/// How often each Xid stands in `log`, which is read as /dev/kmsg; and `xids`, their sum, if it can be read.
void add_xid_counters(const std::string& log, const GpuNames& gpus, Counters& counters);

/// `muster-probe counters`
void print_counters();

}  // namespace muster::probe
