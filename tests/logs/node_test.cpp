#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "samples.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

GpuState only_gpu(std::string_view log) { return inspect(log).snapshots.at(0).gpus.at(0); }

const std::string kRackGpu =
    replaced(replaced(replaced(kSmiText, "H100", "GB200"), ": 00000000-", ": 12345678-"),
             "CliqueId                : 0", "CliqueId : 2");

TEST(NvidiaSmi, TheThreeFormatsGiveOneSnapshot) {
  for (const std::string& log : {kSmiText, kSmiXml, kSmiCsv, replaced(kSmiCsv, ", ", ";")}) {
    EXPECT_EQ(outcome(log), "passed");
    EXPECT_EQ(to_json(to_doc(only_gpu(log))), to_json(to_doc(only_gpu(kSmiText))));
    EXPECT_EQ(inspect(log).observation.facts, inspect(kSmiText).observation.facts);
  }
  EXPECT_EQ(only_gpu(kSmiText).pci_address, "0000:1a:00");
}

TEST(NvidiaSmi, EachFaultIsFoundInEachFormat) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {replaced(kSmiText, "Current         : 16x", "Current : 8x"), "x8 of x16"},
      {replaced(kSmiXml, "<current_link_width>16x", "<current_link_width>8x"), "x8 of x16"},
      {replaced(kSmiCsv, "16, 16", "16, 8") + kSmiCsv, "x8 of x16"},
      {replaced(kSmiText, "DRAM Uncorrectable  : 0", "DRAM Uncorrectable : 2"), "2 uncorrectable ECC errors"},
      {replaced(kSmiXml, "<dram_uncorrectable>0", "<dram_uncorrectable>2"), "2 uncorrectable ECC errors"},
      {replaced(kSmiCsv, "Active, 0", "Active, 2"), "2 uncorrectable ECC errors"},
      {replaced(kSmiText, "Occurred : No", "Occurred : Yes"), "row remapping failed"},
      {replaced(kSmiXml, ">No<", ">Yes<"), "row remapping failed"},
      {replaced(kSmiCsv, " No,", " Yes,"), "row remapping failed"},
      {replaced(kSmiText, "Remapping Failure Occurred : No", "Pending : Yes"), "waits for a GPU reset"},
      {replaced(kSmiText, "Action         : None", "Action : Reboot"), "recovery action: Reboot"},
      {replaced(kSmiText, "Not Active", "Active"), "HW Thermal Slowdown"},
      {replaced(kSmiXml, "Not Active", "Active"), "HW Thermal Slowdown"},
      {"index, clocks_throttle_reasons.active\n0, 0x0000000000000088\n", "HW Power Brake Slowdown"},
      {replaced(kSmiXml, "Success", "GPU is lost"), "GPU is lost"},
      {replaced(kSmiCsv, "[N/A]", "[GPU requires reset]"), "GPU requires reset"},
      {"Unable to determine the device handle for GPU0000:1A:00.0: Unknown Error\n", "0000:1a:00: Unable"},
  };
  for (const auto& [log, expected] : cases) {
    const Inspection seen = inspect(log);
    EXPECT_EQ(seen.verdict, LogVerdict::kFailed) << log;
    EXPECT_THAT(seen.reason, HasSubstr(expected));
  }
}

TEST(NvidiaSmi, ASmallCardInANarrowSlotIsOnlyAWarning) {
  const std::string log = "index, name, pcie.link.width.current, pcie.link.width.max\n0, Tesla T4, 8, 16\n";
  EXPECT_EQ(outcome(log), "passed gpu gpu0");
  EXPECT_EQ(outcome(log + "1, Tesla T4, 16, 16\n"), "failed gpu gpu0");
}

TEST(NvidiaSmi, OutputThatFollowsIsNoPartOfIt) {
  const std::string log = "index, fabric.state\n0, Completed\nstarting\nnodes ready, going on\n";
  EXPECT_EQ(outcome(log), "passed");
  EXPECT_EQ(outcome(log + "1, In Progress\n"), "failed network gpu1");
  EXPECT_EQ(outcome(kSmiText + "    RuntimeError: CUDA out of memory\n"), "could-not-test configuration");
}

TEST(NvidiaSmi, OldErrorsAreOnlyAWarning) {
  EXPECT_EQ(outcome(replaced(kSmiText, "SRAM Uncorrectable  : 0", "SRAM Uncorrectable : 3")),
            "passed gpu gpu0");
}

TEST(NvidiaSmi, OutputThatIsCutOffAnywhereIsNoPassAndNoFault) {
  for (const std::string& log : {kSmiText, kSmiXml}) {
    for (size_t size = 100; size + 30 < log.size(); size += 3)
      EXPECT_EQ(inspect(log.substr(0, size)).verdict, LogVerdict::kCouldNotTest) << log.substr(0, size);
  }
  EXPECT_EQ(outcome(kSmiCsv + "1, NVIDIA H100, 0000"), "could-not-test");
  EXPECT_EQ(outcome("name, driver_version\nNVIDIA H100, 580.1\n"), "could-not-test");
  EXPECT_EQ(outcome(replaced(kSmiXml, ">No<", ">Yes<").substr(0, kSmiXml.find("<fabric>"))),
            "failed gpu gpu0");
}

TEST(Fabric, AZeroUuidIsNoDomain) {
  EXPECT_EQ(only_gpu(kSmiText).fabric.domain(), "");
  EXPECT_EQ(only_gpu(kRackGpu).fabric.domain(), "12345678-0000-0000-0000-000000000000.2");
  EXPECT_EQ(only_gpu(replaced(kRackGpu, "Success", "Insufficient Resources")).fabric.domain(), "");
}

TEST(Fabric, AllFourFieldsAreChecked) {
  EXPECT_EQ(outcome(kRackGpu), "passed");
  for (const std::string& log :
       {replaced(kSmiText, "Success", "Insufficient Resources"),
        replaced(kSmiText, "Completed", "In Progress"), replaced(kRackGpu, "CliqueId : 2", "CliqueId : 0"),
        replaced(kRackGpu, "12345678", "00000000"), replaced(kRackGpu, "Completed", "N/A")}) {
    EXPECT_EQ(outcome(log), "failed network gpu0") << log;
  }
  EXPECT_EQ(outcome("Fabric\n  State : Completed\n  Status : Success\n--\nFabric\n  State : Not Started\n"),
            "failed network");
}

TEST(Fabric, AbsentUnhealthyAndHealthyAreKeptApart) {
  EXPECT_EQ(fabric_health(only_gpu(kRackGpu)), FabricHealth::kHealthy);
  EXPECT_EQ(fabric_health(only_gpu(replaced(kRackGpu, "Healthy", "Unhealthy"))), FabricHealth::kUnhealthy);
  EXPECT_EQ(fabric_health(only_gpu(replaced(replaced(kSmiXml, "Completed", "N/A"), "Success", "N/A"))),
            FabricHealth::kAbsent);
}

TEST(KernelLog, XidsAreJudgedByTheirGroupAndSeverity) {
  const std::string xid = "[ 5.000001] NVRM: Xid (PCI:0009:01:00): ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {xid + "79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.", "failed gpu 0009:01:00"},
      {"Mar  1 08:00:00 n1 kernel: NVRM: Xid (0000:1a:00): 119, Timeout", "failed gpu 0000:1a:00"},
      {xid + "31, pid=79, name=python, MMU Fault", "passed gpu 0009:01:00"},
      {xid + "145, RLW_RXPIPE Nonfatal XC1 i0 Link 03 (0x1)", "passed gpu 0009:01:00"},
      {xid + "145, RLW_RXPIPE  Fatal   XC1 i0 Link 03 (0x1)", "failed gpu 0009:01:00"},
      {xid + "154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)",
       "failed gpu 0009:01:00"},
      {xid + "154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
       "passed gpu 0009:01:00"},
      {xid + "45, pid=3, Ch 01 caused by previous Xid 149", "could-not-test gpu 0009:01:00"},
      {xid + "149, NETIR Nonfatal XC0\n" + xid + "45, Ch 01 caused by previous Xid 149",
       "passed gpu 0009:01:00"},
      {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Fatal, Link 3", "failed network 0000:05:00"},
      {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 79, Non-fatal, Link 3", "passed network 0000:05:00"},
      {"[ 7.000001] NVRM: The NVIDIA GPU 0000:c3:00.0\n  NVRM: (PCI ID: 10de:2330) installed in this system "
       "has\n"
       "  NVRM: fallen off the bus and is not responding to commands.",
       "failed gpu 0000:c3:00"},
      {"[    0.000000] Linux version 6.8", "passed"},
  };
  for (const auto& [log, expected] : cases) EXPECT_EQ(outcome(log + "\n"), expected) << log;
}

TEST(KernelLog, RepeatsAreCountedPerHostAndDevice) {
  const Inspection seen = inspect(prefixed("Mar  1 08:00:00 n1 kernel: ", kKernelLog + kKernelLog) +
                                  prefixed("n2: ", kKernelLog));
  ASSERT_EQ(seen.kernel_events.size(), 2);
  EXPECT_EQ(std::tuple(seen.kernel_events[0].host, seen.kernel_events[0].count), std::tuple("n1", 2));
  EXPECT_EQ(seen.kernel_events[1].host, "n2");
  EXPECT_THAT(seen.kernel_events[1].uuid, HasSubstr("GPU-12345678"));
}

/// Runs the real script, with stand-ins for nvidia-smi, dmesg and sysfs.
class HostCheck : public testing::Test {
 protected:
  void SetUp() override {
    put("report", kSmiText);
    put("links", "GPU 0: NVIDIA H100 (UUID: GPU-1)\n\t Link 0: 26.562 GB/s\n\t Link 1: 26.562 GB/s\n");
    put("kernel", "[    0.000000] Linux version 6.8\n");
    folder_.script("nvidia-smi", "cd \"${0%/*}\"; if [ \"$1\" = -q ]; then cat report; else cat links; fi");
    folder_.script("dmesg", "cat \"${0%/*}/kernel\"");
    put("sys/module/nvidia_peermem/refcnt", "0\n");
    put("sys/bus/pci/devices/0000:1a:00.0/class", "0x030200\n");
    put("sys/bus/pci/devices/0000:1a:00.0/vendor", "0x10de\n");
    put("sys/class/infiniband/mlx5_0/fw_ver", "28.39.1002\n");
    put("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    put("sys/class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)\n");
    put("sys/class/infiniband/mlx5_1/fw_ver", "28.39.1002\n");
    put("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
  }

  void put(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(folder_.path(name)).parent_path());
    folder_.write(name, content);
  }

  void put_bridge(const std::string& config) const {
    put("sys/bus/pci/devices/0000:19:00.0/class", "0x060400\n");
    put("sys/bus/pci/devices/0000:19:00.0/config", config);
  }

  std::string output() const {
    const std::string command = "cd '" + folder_.path() + "' && PATH=$PWD:$PATH MUSTER_SYSFS=sys sh '" +
                                source_path("catalog/scripts/host-check.sh") + "' > out";
    EXPECT_EQ(std::system(command.c_str()), 0);
    return read_file(folder_.path("out"));
  }
  Observation run() const { return observe(OutputFormat::kHost, output()); }

  TempDir folder_;
};

TEST_F(HostCheck, AHealthyNodeGivesItsFacts) {
  Observation seen = run();
  EXPECT_TRUE(seen.started && seen.complete && seen.complaints.empty());
  EXPECT_EQ(seen.facts.erase("kernel"), 1);
  EXPECT_EQ(seen.facts, (std::map<std::string, std::string>{{"acs", "off"},
                                                            {"activeNvlinks", "2"},
                                                            {"activeRdmaPorts", "1"},
                                                            {"driver", "580.1"},
                                                            {"fabric", "healthy"},
                                                            {"gpuCount", "1"},
                                                            {"gpuModel", "NVIDIA H100"},
                                                            {"gpusOnPciBus", "1"},
                                                            {"iommu", "off"},
                                                            {"peerMemoryModule", "loaded"},
                                                            {"rdmaFirmware", "28.39.1002"},
                                                            {"rdmaPortRates", "400 Gb/sec (4X NDR)"},
                                                            {"vbios", "96.00"}}));
  EXPECT_EQ(outcome(output()), "passed");
  EXPECT_EQ(outcome(replaced(output(), "# muster-host end", "")), "could-not-test");
}

TEST_F(HostCheck, AnXidNamesItsGpuUnlessAResetHasCuredIt) {
  put("kernel", kKernelLog);
  EXPECT_EQ(outcome(output()), "failed gpu gpu0");
  put("kernel", replaced(kKernelLog, "48,", "119,"));
  EXPECT_EQ(outcome(output()), "passed gpu gpu0");
  put("report", replaced(kSmiText, "Action         : None", "Action : N/A"));
  EXPECT_EQ(outcome(output()), "failed gpu gpu0");
}

TEST_F(HostCheck, AGpuWithFewerLinksThanItsNeighbourFails) {
  put("links",
      "GPU 0: x\n Link 0: 26 GB/s\n Link 1: 26 GB/s\nGPU 1: x\n Link 0: 26 GB/s\n Link 1: <inactive>\n");
  EXPECT_EQ(outcome(output()), "failed network gpu1");
}

TEST_F(HostCheck, AcsIsReadFromTheChainOfCapabilities) {
  std::string config(4096, '\0');
  config.replace(0x100, 4, "\x01\x00\x81\x14", 4);
  config.replace(0x148, 8, "\x0d\x00\x01\x00\x5f\x00\x1d\x00", 8);
  put_bridge(config);
  EXPECT_EQ(run().facts.at("acs"), "on");
  config[0x14e] = 0;
  put_bridge(config);
  EXPECT_EQ(run().facts.at("acs"), "off");
}

TEST_F(HostCheck, WhatCannotBeReadIsSaid) {
  put_bridge(std::string(64, '\0'));
  folder_.script("dmesg", "echo 'dmesg: Operation not permitted' >&2; exit 1");
  const Observation seen = run();
  EXPECT_TRUE(seen.complete);
  EXPECT_FALSE(seen.facts.contains("acs"));
  ASSERT_EQ(seen.complaints.size(), 2);
  EXPECT_THAT(seen.complaints[0].message, HasSubstr("not permitted; Xids were not checked"));
  EXPECT_FALSE(seen.complaints[0].fatal || seen.complaints[1].fatal);

  put("report", "Failed to initialize NVML: Driver/library version mismatch\n");
  EXPECT_EQ(outcome(output()), "could-not-test configuration");
}

}  // namespace
}  // namespace muster::test
