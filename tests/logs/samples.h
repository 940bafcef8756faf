#pragma once

#include <string>
#include <string_view>

#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "logs/inspect/inspection.h"
#include "logs/output_reader.h"

namespace muster::test {

inline const std::string kBanner =
    "# nThread 1 nGpus 1 minBytes 1024 maxBytes 4096 step: 2(factor) warmup iters: 1 iters: 20 validation: "
    "1\n"
    "#  Rank  0 Group  0 Pid 11 on node1 device  0 [0000:18:00] NVIDIA H100\n"
    "#  Rank  1 Group  0 Pid 12 on node1 device  1 [0000:2a:00] NVIDIA H100\n"
    "#  Rank  2 Group  0 Pid 11 on node2 device  0 [0000:18:00] NVIDIA H100\n"
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
inline const std::string kRows =
    "    1024   256  float  sum  -1  10.0  10.00  15.00  0  10.0  11.00  16.50  0\n"
    "    2048   512  float  sum  -1  10.0  40.00  60.00  0  10.0  66.00  99.00  0\n"
    "    4096  1024  float  sum  -1  10.0  30.00  45.00  0  10.0  31.00  46.50  0\n";
inline const std::string kFooter = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 47.0\n#\n";
inline const std::string kCleanRun = kBanner + kRows + kFooter;

inline const std::string kTrainingRun = R"([after megatron is initialized] datetime: 2026-03-01 08:00:00
 [2026-03-01 08:00:10] iteration 10/ 30 | elapsed time per iteration (ms): 9000.0 | throughput per GPU (TFLOP/s/GPU): 100.0 | lm loss: 9.5E+00 |
 [2026-03-01 08:00:50] iteration 20/ 30 | elapsed time per iteration (ms): 4000.0 | throughput per GPU (TFLOP/s/GPU): 400.0 | lm loss: 9.0E+00 |
 [2026-03-01 08:01:50] iteration 30/ 30 | elapsed time per iteration (ms): 6000.0 | throughput per GPU (TFLOP/s/GPU): 250.0 | lm loss: 8.5E+00 |
)";

inline const std::string kDcgmReport = R"(Successfully ran diagnostic for group.
{
  "DCGM Diagnostic" :
  {
    "test_categories" : [
      {"category": "Deployment", "tests": [{"name": "software", "results": [{"entity_id": 0, "status": "Pass"}]}]},
      {"category": "Hardware", "tests": [{"name": "memory", "results": [
        {"entity_group": "GPU", "entity_id": 0, "status": "Pass", "info": ["a } in a \" string"]},
        {"entity_group": "GPU", "entity_id": 1, "status": "Pass"}
      ]}]}
    ]
  },
  "metadata": {"version": "4.2.3", "Driver Version Detected": "580.1"}
}
)";

inline const std::string kSmiText = R"(==============NVSMI LOG==============
Driver Version                  : 580.1
Attached GPUs                   : 1
GPU 00000000:1A:00.0
    Product Name                : NVIDIA H100
    VBIOS Version               : 96.00
    GPU Recovery Action         : None
    PCI
        GPU Link Info
            Link Width
                Max             : 16x
                Current         : 16x
    Clocks Event Reasons
        SW Power Cap            : Active
        HW Thermal Slowdown     : Not Active
    ECC Errors
        Volatile
            DRAM Uncorrectable  : 0
        Aggregate
            SRAM Uncorrectable  : 0
    Remapped Rows
        Remapping Failure Occurred : No
    Fabric
        State                   : Completed
        Status                  : Success
        CliqueId                : 0
        ClusterUUID             : 00000000-0000-0000-0000-000000000000
        Health
            Summary             : Healthy
    Processes                   : None
)";

inline const std::string kSmiXml = R"(<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">
<nvidia_smi_log>
  <driver_version>580.1</driver_version><attached_gpus>1</attached_gpus>
  <gpu id="00000000:1A:00.0">
    <product_name>NVIDIA H100</product_name><vbios_version>96.00</vbios_version>
    <gpu_recovery_action>None</gpu_recovery_action>
    <pci><pci_gpu_link_info><link_widths>
      <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
    </link_widths></pci_gpu_link_info></pci>
    <clocks_event_reasons>
      <clocks_event_reason_hw_thermal_slowdown>Not Active</clocks_event_reason_hw_thermal_slowdown>
    </clocks_event_reasons>
    <ecc_errors>
      <volatile><dram_uncorrectable>0</dram_uncorrectable></volatile>
      <aggregate><sram_uncorrectable>0</sram_uncorrectable></aggregate>
    </ecc_errors>
    <remapped_rows><remapped_row_failure>No</remapped_row_failure></remapped_rows>
    <fabric>
      <state>Completed</state><status>Success</status><cliqueId>0</cliqueId>
      <clusterUuid>00000000-0000-0000-0000-000000000000</clusterUuid><health><summary>Healthy</summary></health>
    </fabric>
  </gpu>
</nvidia_smi_log>
)";

inline const std::string kSmiCsv =
    "index, name, pci.bus_id, driver_version, vbios_version, gpu_recovery_action, pcie.link.width.max, "
    "pcie.link.width.current, clocks_event_reasons.hw_thermal_slowdown, "
    "ecc.errors.uncorrected.volatile.total, "
    "ecc.errors.uncorrected.aggregate.total, remapped_rows.failure, power.draw [W], fabric.state, "
    "fabric.status, "
    "fabric.cliqueId, fabric.clusterUuid\n"
    "0, NVIDIA H100, 00000000:1A:00.0, 580.1, 96.00, None, 16, 16, Not Active, 0, 0, No, [N/A], Completed, "
    "Success, 0, "
    "00000000-0000-0000-0000-000000000000\n";

inline const std::string kKernelLog =
    R"([   10.000001] NVRM: GPU at PCI:0000:1a:00: GPU-12345678-0000-0000-0000-000000000000
[   10.000002] NVRM: Xid (PCI:0000:1a:00): 48, pid=7, name=python, An uncorrectable double bit error
)";

inline Inspection inspect(std::string_view log, InspectOptions options = {}) {
  Inspector inspector("log", std::move(options));
  inspector.feed(log);
  return inspector.finish();
}

/// "failed gpu gpu1": the verdict, then the class and device of the first complaint.
inline std::string outcome(std::string_view log) {
  const Inspection seen = inspect(log);
  std::string words(name_of(seen.verdict));
  if (seen.observation.complaints.empty()) return words;
  const Complaint& first = seen.observation.complaints[0];
  return std::string(trim(words + " " + std::string(name_of(first.failure_class)) + " " + first.site.device));
}

inline Observation observe(OutputFormat format, std::string_view output) {
  const auto reader = make_output_reader(format);
  reader->feed(output);
  return reader->finish();
}

inline std::string as_json(const Observation& observation) { return to_json(to_doc(observation)); }

/// -1 if it was not measured.
inline double figure(const Observation& observation, std::string_view metric) {
  for (const Figure& found : observation.figures) {
    if (found.metric == metric) return found.value;
  }
  return -1;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// `text` ends with a line feed.
inline std::string prefixed(const std::string& prefix, const std::string& text) {
  return prefix + replaced(text.substr(0, text.size() - 1), "\n", "\n" + prefix) + "\n";
}

}  // namespace muster::test
