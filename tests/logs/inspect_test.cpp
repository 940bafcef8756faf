#include <gmock/gmock.h>

#include "logs/lines/line_splitter.h"
#include "samples.h"
#include "support/refusal.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kNcclJson =
    R"({"version":3,"start_time":"x","args":["/opt/all_reduce_perf"],"env":["TOKEN=hunter2 Test timeout"],)"
    R"("nccl_version":22803,"config":{"devices":[{"rank":0,"hostname":"a"},{"rank":1,"hostname":"b"}]},"results":[)"
    R"({"size":8,"out_of_place":{"time":2.5,"alg_bw":4.0,"bus_bw":7.0,"nwrong":0.0},"in_place":{"bus_bw":9.0,"nwrong":null}}],)"
    R"("out_of_bounds":{"count":0,"okay":true},"average_bus_bandwidth":{"bandwidth":8.0,"okay":"unchecked"}})";

TEST(Inspect, NcclRunsAreListedWithTheirRows) {
  const Doc doc = inspection_to_doc(inspect(kCleanRun + kBanner + kRows));
  EXPECT_EQ(doc["result"].text(), "could-not-test");
  EXPECT_THAT(doc["reason"].text(), HasSubstr("cut off: run 2 reaches 4096 bytes"));
  ASSERT_EQ(doc["runs"].items().size(), 2);
  const Doc& run = doc["runs"].items()[0];
  EXPECT_TRUE(run["complete"].boolean());
  EXPECT_EQ(run["dataCheck"].text(), "passed");
  EXPECT_EQ(run["averageBusBandwidthGBps"].number(), 47);
  EXPECT_EQ(run["rows"].items().at(1)["sizeBytes"].integer(), 2048);
  EXPECT_EQ(run["rows"].items().at(1)["busBandwidthGBps"].number(), 60);
}

TEST(Inspect, ACrashAfterATestThatPassedStands) {
  const std::string ecc = "[rank3]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n";
  const std::string no_slots = "There are not enough slots available in the system\n";
  for (const std::string& test : {kCleanRun, kDcgmReport, kTrainingRun, kCleanRun + kTrainingRun}) {
    ASSERT_EQ(outcome(test), "passed");
    EXPECT_EQ(outcome(test + ecc), "failed gpu");
    EXPECT_EQ(outcome(test + no_slots), "could-not-test launch");
    EXPECT_EQ(outcome(no_slots + test), "passed");
  }
}

TEST(Inspect, AnotherFrameworksRunThatFollowsIsJudgedToo) {
  const std::string later =
      "Training epoch 0, iteration 0/999 | lr: 1e-07 | global_step: 0 | reduced_train_loss: 11.03\n"
      "Training epoch 0, iteration 1/999 | lr: 1e-07 | global_step: 1 | reduced_train_loss: 11.02\n";
  EXPECT_THAT(inspect(kTrainingRun + later).reason, HasSubstr("cut off at step 1 of 999"));
}

TEST(Inspect, NcclJsonIsReadAndItsEnvironmentNeverShown) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kNcclJson, "passed"},
      {replaced(replaced(kNcclJson, ":0.0", ":\"0\""), "size\":8", "size\":8.0"), "passed"},
      {replaced(kNcclJson, "bandwidth", "bandwidith"), "passed"},
      {replaced(kNcclJson, ",", ",\n  "), "passed"},
      {replaced(kNcclJson, "null", "3.0"), "failed wrong-data"},
      {replaced(kNcclJson, "\"unchecked\"", "false"), "failed network"},
      {replaced(kNcclJson, "7.0", "\"nan\""), "could-not-test"},
      {kNcclJson.substr(0, 200), "could-not-test"},
      {replaced(kNcclJson, "hunter2", "hunter2\\q"), "could-not-test"},
  };
  for (const auto& [log, expected] : cases) {
    EXPECT_EQ(outcome(log), expected) << log;
    EXPECT_THAT(to_json(inspection_to_doc(inspect(log))) + inspection_to_text(inspect(log)),
                Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(inspection_to_text(inspect(kNcclJson)),
              HasSubstr("all_reduce_perf, 2 ranks listed on 2 hosts, 1 row"));
  EXPECT_EQ(figure(inspect(kNcclJson).observation, "busBandwidthGBps"), 7);
}

TEST(Inspect, ACrashedBenchmarkIsIncompleteAndGivesItsEvidence) {
  EXPECT_EQ(outcome(kBanner + kRows + "n1: Test NCCL failure a.cu:1 'remote process exited'\n"),
            "could-not-test symptom");
  EXPECT_EQ(outcome("There are not enough slots available in the system\n"), "could-not-test launch");
}

TEST(Inspect, EveryFormatInOneLogIsJudged) {
  EXPECT_EQ(inspect(kSmiText + kCleanRun).formats,
            (std::vector{LogFormat::kNcclTests, LogFormat::kNvidiaSmi}));
  EXPECT_EQ(outcome(kSmiText + kCleanRun + kDcgmReport + kTrainingRun), "passed");
  EXPECT_EQ(outcome(kCleanRun + kKernelLog), "failed gpu 0000:1a:00");
  EXPECT_EQ(outcome("No devices were found\n" + kCleanRun), "passed configuration");
  EXPECT_EQ(outcome(kSmiText + "ssh: connect to host n1 port 22: No route\n"), "could-not-test launch");
}

TEST(Inspect, ThresholdsJudgeOnlyWholeRuns) {
  const auto at_least = [](const char* metric, double least) {
    return InspectOptions{
        .thresholds = {{metric, "value >= x", [=](double value) { return value >= least; }}}};
  };
  EXPECT_EQ(inspect(kCleanRun, at_least("busBandwidthGBps", 60)).verdict, LogVerdict::kPassed);
  EXPECT_THAT(inspect(kCleanRun, at_least("busBandwidthGBps", 61)).reason, HasSubstr("misses 'value >= x'"));
  EXPECT_EQ(inspect(kBanner + kRows, at_least("busBandwidthGBps", 61)).verdict, LogVerdict::kCouldNotTest);
  EXPECT_EQ(inspect(kCleanRun, at_least("goodputRatio", 0)).verdict, LogVerdict::kCouldNotTest);
}

TEST(Inspect, WhatIsNoLogIsRefusedWithTheCause) {
  EXPECT_THAT(refusal([] { inspect(" \n"); }), HasSubstr("log: it is empty"));
  EXPECT_THAT(refusal([] { inspect("BZh9"); }), HasSubstr("compressed"));
  EXPECT_THAT(refusal([] { inspect("{\"kind\": \"List\"}\nname, age\n"); }),
              HasSubstr("no log that muster knows"));
  EXPECT_THAT(refusal([] { inspect_file(TempDir().path(), {}); }), HasSubstr("directory"));
}

TEST(Inspect, TheLogsWordsCannotControlTheTerminal) {
  EXPECT_THAT(inspection_to_text(inspect("n1: Test NCCL failure \a\x9b 'x'\n")), HasSubstr("\\x07"));
}

TEST(Inspect, AnOverlongLineIsSkippedAndSaidSo) {
  const Inspection seen = inspect(kBanner + "# " + std::string(kMaxLineBytes, 'x') + "\n" + kRows + kFooter);
  EXPECT_EQ(seen.verdict, LogVerdict::kPassed);
  EXPECT_THAT(seen.warnings.at(0), HasSubstr("16 MiB of 1 line"));
}

}  // namespace
}  // namespace muster::test
