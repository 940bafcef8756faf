#include <gmock/gmock.h>

#include "samples.h"

namespace muster::test {
namespace {

Observation probe(std::string_view output) { return observe(OutputFormat::kProbe, output); }

const std::string kStarts = "# muster start node=0 nodes=2 test=x\n# muster start node=1 nodes=2 test=x\n";
const std::string kFirstDone = "# muster done node=0 check=passed\n";
const std::string kBothDone = kFirstDone + "# muster done node=1 check=passed\n";

TEST(Probe, ARunIsCompleteWhenEveryNodeIsDone) {
  EXPECT_TRUE(probe(kStarts + kCleanRun + kBothDone).complete);
  EXPECT_FALSE(probe(kStarts + kCleanRun + kFirstDone + kFirstDone).complete);
  EXPECT_FALSE(probe(kStarts + kBanner + kRows + kBothDone).complete);
  EXPECT_FALSE(probe(kStarts + kBothDone).complete);
  EXPECT_TRUE(probe(kStarts).started);
}

TEST(Probe, OverTcpABurstOfSmallMessagesIsNotTheLinksRate) {
  const auto bandwidth = [](const std::string& library) {
    return probe("# muster-probe version 1 with " + library + "; times are the slowest rank's\n" + kBanner +
                 "16384 4096 float sum -1 163.8 0.100 0.100 0 163.8 0.100 0.100 0\n"
                 "4194304 1048576 float sum -1 174762 0.024 0.024 0 174762 0.024 0.024 0\n")
        .figures.at(0)
        .value;
  };
  EXPECT_EQ(bandwidth("Gloo"), 0.024);
  EXPECT_EQ(bandwidth("NCCL 2.27.7"), 0.1);
}

TEST(Probe, TheWorstWindowIsKeptForEachMetricAndSite) {
  const Observation seen =
      probe(kStarts +
            "# muster figure node=1 device=gpu3 metric=gemmTFLOPs value=700 window=1\n"
            "# muster figure node=1 device=gpu3 metric=gemmTFLOPs value=350 window=2 new=1\n"
            "# muster figure node=1 device=gpu3 metric=gemmTFLOPs value=690 window=3\n"
            "# muster novelty node=1\n"
            "# muster figure device=rail2 metric=railBandwidthGBps value=0.025\n" +
            kBothDone);
  EXPECT_EQ(to_json(to_doc(seen.figures)),
            to_json(to_doc(std::vector<Figure>{{"gemmTFLOPs", 350, {1, "", "gpu3"}, 2},
                                               {"railBandwidthGBps", 0.025, {{}, "", "rail2"}}})));
  EXPECT_TRUE(seen.complete);
  EXPECT_EQ(seen.data_check, DataCheck::kPassed);
}

TEST(Probe, ErrorsKeepTheirClassAndComeBeforeThoseOfPeers) {
  const std::vector<std::tuple<std::string, FailureClass, bool>> cases = {
      {"device", FailureClass::kGpu, true},
      {"corrupt", FailureClass::kWrongData, true},
      {"wrong", FailureClass::kWrongData, false},
      {"busy", FailureClass::kBusy, true},
      {"setup", FailureClass::kConfiguration, false}};
  for (const auto& [name, failure_class, own_fault] : cases) {
    const Observation seen =
        probe(kStarts + replaced("# muster error node=0 class=peer message=gone\n"
                                 "# muster error node=1 device=gpu2 class=@ message=see node=9\n",
                                 "@", name));
    ASSERT_EQ(seen.complaints.size(), 2);
    EXPECT_EQ(to_doc(seen.complaints[0]),
              to_doc(Complaint{failure_class, {1, "", "gpu2"}, "see node=9", own_fault, true}));
    EXPECT_EQ(seen.data_check == DataCheck::kFailed, failure_class == FailureClass::kWrongData);
  }
}

TEST(Probe, AFailedCheckAloneIsWrongData) {
  const Observation seen = probe(kStarts + kCleanRun + kFirstDone + "# muster done node=1 check=failed\n");
  EXPECT_EQ(seen.data_check, DataCheck::kFailed);
  EXPECT_EQ(seen.complaints.at(0).site.node, 1);
}

}  // namespace
}  // namespace muster::test
