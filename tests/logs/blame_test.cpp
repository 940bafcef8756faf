#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/files.h"
#include "base/gpu_errors.h"
#include "logs/crash_rules.h"
#include "logs/node/kernel_rules.h"
#include "samples.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

const std::string kTwoSteps = kTrainingRun.substr(0, kTrainingRun.find(" [2026-03-01 08:01:50]"));

TEST(Blame, OfAllThatCudaAndNcclCanSayOnlyUncorrectableErrorsConvict) {
  const std::string list = read_file(source_path("tests/logs/h100/errors.tsv"));
  int seen = 0;
  for (const std::string_view line : split(trim(list), '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    const auto code = static_cast<int>(parse_int(cells.at(1)).value_or(-1));
    const bool of_nccl = cells[0] == "nccl";
    if (code == 0 || (of_nccl && code == 7)) continue;
    ++seen;
    const std::string words = (of_nccl ? "" : "RuntimeError: CUDA error: ") + std::string(cells.back());
    const CrashRule* rule = find_crash_rule(words);
    ASSERT_NE(rule, nullptr) << line;
    EXPECT_EQ(rule->failure_class >= FailureClass::kNetwork, contains(words, "uncorrectable")) << line;
    if (of_nccl) continue;
    const std::optional<GpuErrorKind> kind = kind_of_cuda_error(code);
    ASSERT_TRUE(kind) << line;
    EXPECT_EQ(rule->failure_class == FailureClass::kConfiguration, kind == GpuErrorKind::kSetup) << line;
    EXPECT_EQ(rule->failure_class == FailureClass::kProgram, kind == GpuErrorKind::kKernel) << line;
  }
  EXPECT_GT(seen, 200);
}

TEST(Blame, NoRealJobThatItsProgramBrokeBlamesHardware) {
  const TempDir folder;
  const std::string unpack =
      "tar -xf '" + source_path("tests/logs/h100/jobs.tar.xz") + "' -C '" + folder.path() + "'";
  ASSERT_EQ(std::system(unpack.c_str()), 0);
  const std::map<std::string, std::string> expected = {{"device-assert", "program"},
                                                       {"illegal-access", "program"},
                                                       {"exception", "program"},
                                                       {"out-of-memory", "configuration"},
                                                       {"killed", "symptom"},
                                                       {"skipped-send", "symptom"},
                                                       {"stall", "symptom"},
                                                       {"stopped", "symptom"},
                                                       {"wrong-collective", "symptom"},
                                                       {"wrong-size", "symptom"}};
  for (const auto& [fault, cause] : expected)
    EXPECT_EQ(outcome(read_file(folder.path("jobs/" + fault + "/job.log"))), "could-not-test " + cause)
        << fault;
}

TEST(Blame, APeerThatStopsAnsweringIsTheNetworksFaultUnlessSomethingEndedIt) {
  const std::string unanswered =
      "n2:5:6 [1] a.cc:1 NCCL WARN NET/IB: Got completion from peer 10.0.0.1<4> with status=12 hca mlx5_1\n";
  EXPECT_EQ(outcome(kTwoSteps + unanswered), "failed network mlx5_1");
  EXPECT_EQ(outcome(kTwoSteps + unanswered + "[rank1]: KeyError: 'labels'\n"), "could-not-test program");
  EXPECT_EQ(outcome(kTwoSteps + replaced(unanswered, "=12", "=5")), "could-not-test symptom mlx5_1");
  EXPECT_EQ(outcome(kTrainingRun + "AttributeError: 'NoneType' object has no attribute 'close'\n"),
            "passed program");
}

TEST(Blame, AnExceptionIsTheProgramsUnlessItSpeaksOfItsPeers) {
  const std::string waited = "[rank1]: RuntimeError: Connection reset by peer\n";
  EXPECT_EQ(outcome(kTwoSteps + waited), "could-not-test symptom");
  EXPECT_THAT(inspect(kTwoSteps + waited + "[rank2]: RuntimeError: shapes cannot be multiplied\n").reason,
              testing::StartsWith("program error: RuntimeError: shapes"));
  EXPECT_EQ(outcome("OSError: libcudnn.so.9: cannot open shared object file\n"), "could-not-test launch");
}

TEST(Blame, TheHostAndDeviceThatTheLogNamesAreKept) {
  const auto entry = [](const char* host, const char* rank) {
    return fmt::format("  host      : {}\n  rank      : {}\n", host, rank);
  };
  EXPECT_THAT(inspect("[rank13]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n" +
                      entry("n1", "2 (local_rank: 2)") + entry("n2", "13 (local_rank: 5)"))
                  .reason,
              testing::StartsWith("gpu error on n2 gpu5: "));
  EXPECT_THAT(
      inspect(kTwoSteps + "RuntimeError: Rank 9, node n2, device 1, iteration 21: Unexpected result nan "
                          "(message='found NaN in local forward loss calculation')\n")
          .reason,
      testing::StartsWith("n2 gpu1: "));
  EXPECT_THAT(inspection_to_text(inspect(kTwoSteps + "saving checkpoint at iteration 20 to /ckpt\n")),
              testing::HasSubstr("while a checkpoint is being saved"));
}

TEST(KernelRules, FaultsOtherThanXidsAreJudged) {
  const auto at = [](int second, const std::string& text) {
    return fmt::format("[{:5}.000001] {}\n", second, text);
  };
  const std::string down = "mlx5_core 0000:4f:00.0 eth2: Link down";
  const std::string firmware =
      at(9, "mlx5_core 0000:4f:00.0: poll_health:825:(pid 0): device's health compromised");
  const std::string no_start = at(9, "NVRM: GPU 0000:1b:00.0: RmInitAdapter failed! (0x62:0x40:2015)");
  const std::string no_manager =
      "Jan  5 10:00:00 n1 systemd[1]: nvidia-fabricmanager.service: Failed with result 'exit-code'.\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {at(9, "pcieport 0000:16:02.0: AER: Uncorrectable (Fatal) error message received"),
       "failed host 0000:16:02"},
      {at(9, "pcieport 0000:16:02.0: PCIe Bus Error: severity=Uncorrected (Non-Fatal)"),
       "passed host 0000:16:02"},
      {at(9, "amdgpu 0000:05:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block"),
       "failed gpu 0000:05:00"},
      {at(9, "amdgpu 0000:05:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block"), "passed"},
      {at(9, "mce: [Hardware Error]: CPU 4: Machine Check: 0 Bank 7: be00000000800400"), "failed host"},
      {at(9, "mce: [Hardware Error]: CPU 4: Machine Check: 0 Bank 7: 9c00004001010092"), "passed"},
      {firmware, "failed network 0000:4f:00"},
      {firmware + at(20, "mlx5_core 0000:4f:00.0: health recovery succeeded"), "passed network 0000:4f:00"},
      {at(4000, down) + at(4100, down) + at(4200, down), "failed network 0000:4f:00"},
      {at(20, down) + at(40000, down) + at(90000, down), "passed network 0000:4f:00"},
      {"[Jan 05 2027 10:00:00] [ERROR] [tid 7] detected NVSwitch fatal error 20034 on fid 0 on NVSwitch pci "
       "bus id 00000000:86:00.0\n",
       "failed network 0000:86:00"},
      {"Linux version 6.8.0 (gcc) #1 SMP\nCommand line: quiet\nBIOS-provided map\n", "passed"},
      {no_start, "failed gpu 0000:1b:00"},
      {at(8,
          "nvidia 0000:1b:00.0: Direct firmware load for nvidia/570.1/gsp_ga10x.bin failed with error -2") +
           no_start,
       "could-not-test configuration 0000:1b:00"},
      {no_manager, "could-not-test configuration"},
      {no_manager + "Jan  5 10:05:00 n1 systemd[1]: Started NVIDIA fabric manager service.\n",
       "passed configuration"},
      {at(9, "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Data {0x1}"),
       "could-not-test network 0000:05:00"},
  };
  for (const auto& [log, expected] : cases) EXPECT_EQ(outcome(log), expected) << log;
}

TEST(KernelRules, EveryFormOfTimeIsKnown) {
  for (const std::string stamp :
       {"[  812.000001] ", "[  812.000001 <    0.000004>] ", "[<    0.000004>] ", "[Jan 5 10:00] ",
        "[  +0.000004] ", "[Tue Jan  5 10:00:00 2027] ", "2027-01-05T10:00:00,000001+01:00 ",
        "<6>[  812.000001] ", "kern  :info  : ", "6,912,812000001,-;",
        "Jan  5 10:00:00 n1 kernel: ", "2027-01-05T10:00:00.000001+00:00 n1 kernel: ",
        "2027-01-05T10:00:00+0000 n1 kernel: ", "Tue 2027-01-05 10:00:00 UTC n1 kernel: "}) {
    EXPECT_EQ(outcome(stamp + "usb 1-1: new device\n"), "passed") << stamp;
    EXPECT_EQ(outcome(stamp + "EDAC MC0: 1 UE memory read error\n"), "failed host") << stamp;
  }
  for (const char* stray : {"kernel: 6.8.0\n", "Linux kernel: 6.8.0\n"})
    EXPECT_THAT(refusal([&] { inspect(stray); }), testing::HasSubstr("no log that muster knows"));
}

TEST(KernelRules, ASitesRulesComeFirstAndAreChecked) {
  const KernelRules rules(
      "- {name: mine, match: 'insufficient power', group: hardware, class: network, meaning: weak slot}",
      "site.yaml");
  EXPECT_EQ(rules.find("Detected insufficient power on the PCIe slot (27W)")->name, "mine");
  for (const auto& [text, cause] :
       {std::pair("- {name: a, match: '(', group: watch, meaning: b}", "site.yaml:1: match: "),
        {"- {name: a, mach: x}", "unknown field 'mach'"},
        {"- {name: a, match: x, group: hardware, class: busy, meaning: b}", "needs the class"},
        {"name: a", "expected a list"}})
    EXPECT_THAT(refusal([rule = text] { KernelRules(rule, "site.yaml").find(""); }),
                testing::HasSubstr(cause));
}

}  // namespace
}  // namespace muster::test
