#include <gmock/gmock.h>

#include "samples.h"
#include "tool_samples.h"

namespace muster::test {
namespace {

std::string dcgm4(const std::string& second_gpu) {
  return replaced(kDcgmReport, R"("entity_id": 1, "status": "Pass")", R"("entity_id": 1, )" + second_gpu);
}

std::string dcgm3(const std::string& test, const std::string& results) {
  return R"({"DCGM GPU Diagnostic": {"test_categories": [{"category": "Deployment", "tests": [null, {"name": ")" +
         test + R"(", "results": [)" + results + "]}]}]}}\n";
}

std::string failed_with(int id, int category, int severity) {
  return R"("status": "Fail", "warnings": [{"warning": "words", "error_id": )" + std::to_string(id) +
         R"(, "error_category": )" + std::to_string(category) + R"(, "error_severity": )" +
         std::to_string(severity) + "}]";
}

TEST(Dcgm, APassingReportIsCompleteAndGivesVersions) {
  const Observation seen = observe(OutputFormat::kDcgm, kDcgmReport);
  EXPECT_TRUE(seen.started && seen.complete && seen.complaints.empty());
  EXPECT_EQ(seen.facts.at("dcgm"), "4.2.3");
  EXPECT_EQ(seen.facts.at("driver"), "580.1");
}

TEST(Dcgm, AFailureOnALaterGpuIsItsOwnFaultInEitherVersion) {
  for (const std::string& log :
       {dcgm4(failed_with(58, 10, 2)),
        dcgm3("PCIe",
              R"({"gpu_id": "0", "status": "Pass"}, {"gpu_id": 1, "status": "Fail", "warnings": "slow"})"),
        dcgm3("Inforom",
              R"({"gpu_ids": "0,1", "status": "FAIL", "warnings": [{"warnings": "corrupt on GPU 1"}]})"),
        R"({"iterations": [)" + dcgm3("PCIe", R"({"gpu_id": 1, "status": "Pass"})") + "," +
            dcgm3("PCIe", R"({"gpu_id": 1, "status": "Fail"})") + R"(], "Overall Result": "Fail"})"}) {
    EXPECT_EQ(outcome(log), "failed gpu gpu1") << log;
    const Complaint first = observe(OutputFormat::kDcgm, log).complaints.at(0);
    EXPECT_TRUE(first.own_fault && first.fatal);
  }
}

TEST(Dcgm, WhatIsNoHardwareFaultCouldNotBeTested) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {dcgm4(failed_with(29, 8, 5)), "configuration gpu1"},
      {dcgm4(R"("status": "Fail", "warnings": [{"error_id": "29"}, {"error_id": 29.0}])"),
       "configuration gpu1"},
      {dcgm4(failed_with(25, 8, 5)), "busy gpu1"},
      {dcgm3("Persistence Mode", R"({"status": "Fail"})"), "configuration"},
      {dcgm3("PCIe", R"({"status": "Skip"}, {"status": "Not Run"})"), "configuration"},
      {replaced(dcgm4(R"("status": "Skip")"), R"("Pass", "info")", R"("Skip", "info")"), "configuration"},
      {dcgm4(R"("status": "Perhaps")"), "configuration"},
      {R"({"DCGM Diagnostic": {"runtime_error": "A diag instance is already running", "version": "4.1"}})",
       "busy"},
      {"Error: unable to establish a connection to the specified host: localhost\n", "configuration"},
      {kDcgmReport.substr(0, kDcgmReport.size() - 4), "configuration"},
      {kDcgmReport.substr(0, kDcgmReport.size() - 2) + kDcgmReport, "configuration"},
  };
  for (const auto& [log, expected] : cases) {
    EXPECT_EQ(outcome(log), "could-not-test " + expected) << log;
    for (const Complaint& complaint : observe(OutputFormat::kDcgm, log).complaints)
      EXPECT_FALSE(complaint.own_fault);
  }
}

TEST(Dcgm, OnlyTheGpuThatAWarningIsAboutIsNamed) {
  const auto marked = [](const char* warning) {
    return dcgm_table(dcgm_row("software", "Fail") + dcgm_row("", "GPU0: Fail") + dcgm_row("", "GPU1: Fail") +
                          dcgm_warning("Warning: GPU1", warning) + dcgm_row("", "GPU2: Fail"),
                      "");
  };
  const std::string corrupt = marked("A corrupt InfoROM has been detected in GPU 1. Flash the InfoROM.");
  EXPECT_EQ(outcome(corrupt), "failed gpu gpu1");
  EXPECT_EQ(inspect(corrupt).observation.complaints.size(), 1);
  EXPECT_THAT(inspect(corrupt).reason, testing::HasSubstr("detected in GPU 1. Flash the InfoROM."));
  EXPECT_EQ(outcome(marked("Persistence Mode: Persistence mode for GPU 1 is disabled.")),
            "could-not-test configuration gpu1");
  const std::string both = replaced(dcgm4(failed_with(29, 8, 5)), R"("Pass", "info")", R"("Fail", "info")");
  EXPECT_EQ(outcome(both), "could-not-test configuration gpu1");
}

TEST(Dcgm, ItsOwnTroublesConvictOnlyByTheErrorThatTheyPassOn) {
  const auto wrapping = [](int id, const char* words) {
    return dcgm4(replaced(failed_with(id, 16, 4), "words", words));
  };
  EXPECT_EQ(outcome(wrapping(44, "no such executable")), "could-not-test configuration gpu1");
  EXPECT_EQ(outcome(wrapping(51, "cuMemcpy: uncorrectable ECC error encountered")), "failed gpu gpu1");
  EXPECT_EQ(outcome(wrapping(101, "Detected XID 79 for GPU 1")), "failed gpu gpu1");
  EXPECT_EQ(outcome(wrapping(101, "Detected XID 31 for GPU 1")), "could-not-test configuration gpu1");
}

TEST(Dcgm, TheTableOfVersion3ListsGpusByStatus) {
  EXPECT_EQ(outcome(dcgm_table(dcgm_row("Denylist", "Pass"),
                               dcgm_row("GPU Memory", "Pass - GPUs: 0, 2") + dcgm_row("", "Fail - GPU: 1") +
                                   dcgm_warning("Warning", "Found 3 faulty memory elements"))),
            "failed gpu gpu1");
  EXPECT_EQ(outcome(dcgm_table(dcgm_row("Denylist", "Pass"), dcgm_row("GPU Memory", "Skip - All"))),
            "could-not-test configuration");
}

TEST(Dcgm, ANarrowLinkIsHardwareWhateverItsSeverity) {
  EXPECT_EQ(outcome(dcgm4(failed_with(46, 13, 5))), "failed gpu gpu1");
}

TEST(Dcgm, AFailureThatOnlyTheSummaryShowsCounts) {
  EXPECT_EQ(
      outcome(replaced(kDcgmReport, R"("memory",)", R"("memory", "test_summary": {"status": "Fail"},)")),
      "failed gpu");
}

TEST(Dcgm, AWarningOnAPassIsShown) {
  const Inspection seen =
      inspect(dcgm4(R"("status": "Pass", "warnings": [{"warning": "no memory", "error_id": 56}])"));
  EXPECT_EQ(seen.verdict, LogVerdict::kPassed);
  EXPECT_THAT(inspection_to_text(seen), testing::HasSubstr("gpu1: DCGM test memory (pass): no memory"));
}

TEST(Dcgm, OtherOutputInsideTheReportIsPassedOver) {
  EXPECT_EQ(outcome(replaced(kDcgmReport, "    ]\n", "[2026-03-01] a message\nWARNING: {\n    ]\n")),
            "passed");
}

}  // namespace
}  // namespace muster::test
