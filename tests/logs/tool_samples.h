#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace muster::test {

inline std::string dcgm_row(std::string_view name, std::string_view cell) {
  return fmt::format("| {:<25} | {:<46} |\n", name, cell);
}

/// With the message broken up as dcgmi does it.
inline std::string dcgm_warning(std::string_view name, std::string_view text) {
  std::string rows;
  for (size_t at = 0; at < text.size(); at += 45) rows += dcgm_row(at == 0 ? name : "", text.substr(at, 45));
  return rows;
}

inline std::string dcgm_table(const std::string& deployment, const std::string& hardware) {
  const std::string border =
      "+---------------------------+------------------------------------------------+\n";
  return border + dcgm_row("Diagnostic", "Result") +
         "+===========================+====+\n|-----  Metadata  ----+---|\n" +
         dcgm_row("DCGM Version", "4.4.1") + "+-----  Deployment  --------+----+\n" + deployment +
         "+-----  Hardware  ----------+----+\n" + hardware + border;
}

inline const std::string kDcgmTable = dcgm_table(dcgm_row("software", "Pass") + dcgm_row("", "GPU0: Pass"),
                                                 dcgm_row("memory", "Pass") + dcgm_row("", "GPU0: Pass"));

/// Of the `fitted` links of each GPU, the first `up` are up.
inline std::string nvlink_status(std::string_view model, int fitted, const std::vector<int>& up) {
  std::string text;
  for (size_t gpu = 0; gpu < up.size(); ++gpu) {
    text += fmt::format("GPU {}: NVIDIA {} (UUID: GPU-{})\n", gpu, model, gpu);
    if (up[gpu] == 0) text += "NVML: Unable to retrieve NVLink information as all links are inActive\n";
    for (int link = 0; up[gpu] > 0 && link < fitted; ++link)
      text += fmt::format("\t Link {}: {}\n", link, link < up[gpu] ? "26.562 GB/s" : "<inactive>");
  }
  return text;
}

inline const std::string kTopoMatrix =
    "\tGPU0\tGPU1\tGPU2\tGPU3\tGPU4\tNIC0\tCPU Affinity\n"
    "GPU0\t X \tNV18\tNV18\tNV18\tNV18\tPIX\t0-47\nGPU1\tNV18\t X \tNV18\tNV18\tNV18\tSYS\t0-47\n"
    "GPU2\tNV18\tNV18\t X \tNV18\tNV18\tSYS\t0-47\nGPU3\tNV18\tNV18\tNV18\t X \tNV18\tSYS\t0-47\n"
    "GPU4\tNV18\tNV18\tNV18\tNV18\t X \tSYS\t0-47\n";

inline std::string ibstat_of(int adapter, int card, std::string_view state, std::string_view physical) {
  return fmt::format(
      "CA 'mlx5_{}'\n\tCA type: MT4129\n\tSystem image GUID: 0xa088c2030000000{}\n\tPort 1:\n\t\tState: {}\n"
      "\t\tPhysical state: {}\n",
      adapter, card, state, physical);
}

inline const std::string kMlxlink = R"(Operational Info
----------------
State                           : Active
Physical state                  : LinkUp
Speed                           : IB-NDR
Width                           : 4x

Troubleshooting Info
--------------------
Status Opcode                   : 0
Recommendation                  : No issue was observed
)";

inline const std::string kPerftest = R"(                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : mlx5_3
 Number of qps   : 1		Transport type : IB
---------------------------------------------------------------------------------------
 #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]
 4096       5000             210.10             208.00             6.347656
 65536      5000             393.00             392.00             0.747681
---------------------------------------------------------------------------------------
)";

inline const std::string kNvbandwidth = R"(nvbandwidth Version: v0.8
Running device_to_device_memcpy_read_ce.
memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0       N/A    391.20
 1    190.50       N/A

SUM device_to_device_memcpy_read_ce 581.70
)";

inline const std::string kSmiSummary =
    R"(| NVIDIA-SMI 570.1              Driver Version: 570.1      CUDA Version: 12.8     |
|=========================================+========================+======================|
|   0  NVIDIA A100-SXM4-80GB          On  |   00000000:07:00.0 Off |                    0 |
| N/A   31C    P0             61W /  400W |       0MiB /  81920MiB |      0%      Default |
+-----------------------------------------+------------------------+----------------------+
| Processes:                                                                              |
)";

inline const std::string kIbstatus =
    "Infiniband device 'mlx5_0' port 1 status:\n\tdefault gid:\t fe80:0000:0000:0000:0000:0000:0000:0001\n"
    "\tbase lid:\t 0x7\n\tsm lid:\t\t 0x1\n\tstate:\t\t 4: ACTIVE\n\tphys state:\t 5: LinkUp\n"
    "\trate:\t\t 400 Gb/sec (4X NDR)\n\tlink_layer:\t InfiniBand\n\n";

inline const std::string kNvbandwidthJson = R"({
  "nvbandwidth" :
  {
    "testcases" :
    [
      {"name" : "host_to_device_memcpy_ce", "status" : "Passed", "bandwidth_matrix" : [["52.2", "26.1"]]},
      {"name" : "device_to_device_memcpy_read_ce", "status" : "Waived"}
    ]
  }
}
)";

}  // namespace muster::test
