#include <gmock/gmock.h>

#include "base/bytes/bytes.h"
#include "base/files.h"
#include "samples.h"
#include "support/paths.h"
#include "support/temp_dir.h"
#include "tool_samples.h"

namespace muster::test {
namespace {

std::string from_h100(const std::string& name) { return read_file(source_path("tests/logs/h100/" + name)); }

TEST(Tools, WhatARealH100PrintedIsRead) {
  EXPECT_EQ(outcome(from_h100("nvidia-smi.txt")), "passed");
  EXPECT_EQ(outcome(from_h100("nvbandwidth.txt")), "passed");
  EXPECT_EQ(figure(inspect(from_h100("nvbandwidth.txt")).observation, "deviceToHostGBps"), 53.69);
  EXPECT_EQ(inspect(from_h100("hf-trainer.log")).reason, "training ran to step 40");
  EXPECT_EQ(outcome(from_h100("hf-trainer-diverged.log")), "failed wrong-data");
}

TEST(Tools, OnlyTheBarThatFollowsALossIsATrainingStep) {
  const std::string bar = "100%|##########| 8/8 [00:02<00:00,  3.10it/s]\n";
  const std::string step =
      "{'loss': 2.5, 'grad_norm': nan, 'learning_rate': 0.1}\n 10%|#  | 5/50 [00:10<01:30,  2.00s/it]\n";
  EXPECT_THAT(inspect(step + bar).reason, testing::HasSubstr("cut off at step 5 of 50"));
  EXPECT_EQ(outcome(bar + kTrainingRun), "passed");
  EXPECT_EQ(outcome(bar + kCleanRun), "passed");
}

TEST(Tools, PlainNvidiaSmiShowsEccErrorsAndLostSensors) {
  EXPECT_EQ(outcome(replaced(kSmiSummary, "   0 |", "   2 |")), "failed gpu gpu0");
  EXPECT_EQ(outcome(replaced(kSmiSummary, "61W", "ERR!")), "failed gpu gpu0");
  EXPECT_EQ(outcome(replaced(kSmiSummary, "| N/A ", "|ERR! ")), "passed");
}

TEST(Tools, ATableThatSaysNothingOfHealthTakesNothingFromOneThatDoes) {
  const std::string table = "name, memory.used [MiB]\nNVIDIA H100, 0 MiB\n";
  EXPECT_EQ(outcome(table), "could-not-test");
  EXPECT_EQ(outcome(kSmiText + table), "passed");
  EXPECT_EQ(outcome(kSmiCsv + "\ngpu_name, pid, process_name\nNVIDIA H100, 7, python\n"), "passed");
  EXPECT_EQ(outcome(prefixed("n1: ", kSmiText) + prefixed("n2: ", table)), "could-not-test");
}

TEST(Tools, TheXmlOfAThousandHostsMayBeMixed) {
  std::string clocks;
  for (int i = 0; i < 1200; ++i) clocks += "<supported_graphics_clock>1980 MHz</supported_graphics_clock>\n";
  Inspector inspector("log", {});
  const std::string report =
      replaced(kSmiXml, "</gpu>", "\n<supported_clocks>\n" + clocks + "</supported_clocks>\n</gpu>");
  ASSERT_GT(1000 * report.size(), size_t{64} << 20);
  for (int host = 0; host < 1000; ++host) inspector.feed(prefixed(fmt::format("n{}: ", host), report));
  EXPECT_EQ(inspector.finish().verdict, LogVerdict::kPassed);
}

TEST(Tools, NvlinksAreHeldAgainstTheNodeAndTheModel) {
  EXPECT_EQ(outcome(nvlink_status("H100 80GB HBM3", 18, {18, 18, 18, 18})), "passed");
  EXPECT_EQ(outcome(nvlink_status("H100 80GB HBM3", 18, {14, 14, 14, 14})), "failed network gpu0");
  EXPECT_EQ(outcome(nvlink_status("A100-SXM4-80GB", 12, {12, 12, 0, 12})), "failed network gpu2");
  EXPECT_EQ(outcome(nvlink_status("A100-SXM4-80GB", 12, {0, 0, 0, 0})), "could-not-test configuration");
  EXPECT_EQ(outcome(nvlink_status("A100 80GB PCIe", 12, {12, 12, 0, 0})), "passed");
  EXPECT_EQ(outcome(nvlink_status("H100 80GB HBM3", 18, {0})), "passed");
  EXPECT_EQ(outcome(nvlink_status("H100 80GB HBM3", 18, {6, 6})), "passed");
}

TEST(Tools, AGpuWithFewerLinksToTheSwitchesShowsInTheMatrix) {
  const std::string weak =
      replaced(replaced(kTopoMatrix, "NV18\tPIX", "NV14\tPIX"), "NV18\tSYS", "NV14\tSYS");
  EXPECT_EQ(outcome(replaced(weak, "GPU4\tNV18\tNV18\tNV18\tNV18", "GPU4\tNV14\tNV14\tNV14\tNV14")),
            "failed network gpu4");
}

TEST(Tools, APortThatIsDownFailsUnlessItMayBeASpare) {
  const std::string sound = ibstat_of(0, 1, "Active", "LinkUp");
  EXPECT_EQ(outcome(sound + ibstat_of(1, 2, "Down", "Polling")), "failed network mlx5_1");
  EXPECT_EQ(outcome(sound + ibstat_of(1, 1, "Initializing", "LinkUp")), "failed network mlx5_1");
  EXPECT_EQ(outcome(sound + ibstat_of(1, 1, "Down", "Polling")), "passed network mlx5_1");
  EXPECT_EQ(outcome(sound + ibstat_of(1, 2, "Down", "Disabled")), "passed network mlx5_1");
  EXPECT_EQ(
      outcome(sound + "ibpanic: [7] main: stat of IB device 'mlx5_8' failed: No such file or directory\n"),
      "could-not-test configuration");
  EXPECT_EQ(outcome(kIbstatus + replaced(replaced(kIbstatus, "mlx5_0", "mlx5_1"), "4: ACTIVE", "2: INIT")),
            "failed network mlx5_1");
}

TEST(Tools, NvbandwidthsJsonIsJudgedAsItsText) {
  const Figure slowest = inspect(kNvbandwidthJson).observation.figures.at(1);
  EXPECT_EQ(std::tuple(slowest.metric, slowest.value, slowest.site.device),
            std::tuple("hostToDeviceGBps", 26.1, "gpu1"));
  const auto with_error = [](const std::string& error) {
    return outcome(
        replaced(kNvbandwidthJson, "\"testcases\"", "\"error\" : \"" + error + "\", \"testcases\""));
  };
  EXPECT_EQ(with_error("[CUDA_ERROR_OUT_OF_MEMORY] out of memory"), "could-not-test");
  EXPECT_EQ(with_error(" Invalid value when checking the pattern at 0x7f"), "failed wrong-data");
}

TEST(Tools, MlxlinkIsJudgedByItsStateAdviceAndErrorRate) {
  EXPECT_EQ(outcome(replaced(kMlxlink, "Active", "Polling")), "failed network");
  EXPECT_EQ(outcome(replaced(kMlxlink, "No issue was observed", "Bad signal integrity")), "failed network");
  const std::string effective = "Effective Physical BER          : 3E-9\n";
  EXPECT_EQ(outcome(kMlxlink + effective), "failed network");
  EXPECT_EQ(outcome(kMlxlink + effective + "Symbol BER                      : 15E-255\n"), "passed");
}

TEST(Tools, BandwidthTestsGiveFiguresInOurUnits) {
  EXPECT_EQ(figure(inspect(kPerftest).observation, "railBandwidthGBps"), 49);
  EXPECT_NEAR(figure(inspect(replaced(kPerftest, "Gb/sec", "MB/sec")).observation, "railBandwidthGBps"),
              0.411, 1e-3);
  EXPECT_EQ(outcome(kPerftest + " Completion with error at client\n"), "could-not-test symptom mlx5_3");
  const Figure slowest = inspect(kNvbandwidth).observation.figures.at(0);
  EXPECT_EQ(std::tuple(slowest.metric, slowest.value, slowest.site.device),
            std::tuple("peerBandwidthGBps", 190.5, "gpu0"));
  EXPECT_EQ(outcome(kNvbandwidth + " Invalid value when checking the pattern at 0x7f\n"),
            "failed wrong-data");
}

TEST(Tools, APassCoversOnlyWhatWasUnderstood) {
  for (const std::string dump :
       {"Linux version 6.8.0\n",
        "Start of NVIDIA bug report log file.\nEnd of NVIDIA bug report log file.\n"})
    EXPECT_EQ(outcome(dump + kCleanRun + "GPU 1: FAULTY\n"), "could-not-test") << dump;
  EXPECT_EQ(outcome("Tested 2 GPUs:\n\tGPU 0: OK\n\tGPU 1: FAULTY\n" + kCleanRun), "could-not-test");
  EXPECT_EQ(outcome("| stress | Fail - GPU: 1 |\n" + kCleanRun), "could-not-test");
  EXPECT_EQ(outcome("12 passed, 0 FAILED\n" + kCleanRun), "passed");
  EXPECT_EQ(outcome("[    1.000000] usb 1-1: new device\nepoch 1 done\nepoch 2 lost its way\n"),
            "could-not-test");
}

TEST(Tools, AGzippedLogIsReadAndOneThatIsCutOffDoesNotPass) {
  const TempDir folder;
  const std::string packed = gzip(kCleanRun);
  folder.write("whole.gz", packed + gzip(kKernelLog));
  folder.write("cut.gz", packed.substr(0, packed.size() - 3));
  EXPECT_EQ(inspect_file(folder.path("whole.gz"), {}).verdict, LogVerdict::kFailed);
  EXPECT_EQ(inspect_file(folder.path("cut.gz"), {}).reason, "the compressed file is cut off");
}

}  // namespace
}  // namespace muster::test
