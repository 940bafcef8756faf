#include <gmock/gmock.h>

#include "logs/metrics.h"
#include "samples.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Observation nccl(std::string_view output) { return observe(OutputFormat::kNcclTests, output); }

TEST(Nccl, BandwidthIsTheBestSizeOutOfPlace) {
  const Observation seen = nccl(kCleanRun);
  EXPECT_TRUE(seen.started && seen.complete);
  EXPECT_EQ(seen.data_check, DataCheck::kPassed);
  EXPECT_EQ(figure(seen, kBusBandwidth), 60);
  EXPECT_EQ(figure(seen, kAlgBandwidth), 40);
  EXPECT_THAT(seen.sweep.size_bytes, ElementsAre(1024, 2048, 4096));
  EXPECT_EQ(seen.ranks, 3);
  EXPECT_EQ(seen.hosts, 2);
  EXPECT_TRUE(seen.complaints.empty());
}

TEST(Nccl, CyclesAreAveragedAndRunsGiveTheWorst) {
  const std::string slow = replaced(kRows, "60.00", "50.00");
  EXPECT_EQ(figure(nccl(kBanner + kRows + slow + kFooter), kBusBandwidth), 55);
  const Observation runs = nccl(kCleanRun + kBanner + slow + kFooter + kCleanRun);
  EXPECT_EQ(figure(runs, kBusBandwidth), 50);
  EXPECT_THAT(runs.sweep.bus_bandwidth_gbps, ElementsAre(15, 50, 45));
  EXPECT_TRUE(runs.complete);
  EXPECT_FALSE(nccl(kBanner + kRows + kCleanRun).complete);
  EXPECT_FALSE(nccl(kCleanRun + kBanner).complete);
  EXPECT_FALSE(nccl(kBanner + kCleanRun).complete);
  EXPECT_TRUE(nccl(kBanner + "# Collective test starting: all_reduce_perf\n" + kRows + kFooter).complete);
}

TEST(Nccl, RunsMixedUnderHostPrefixesAreKeptApart) {
  std::string mixed;
  for (const auto line : split(kCleanRun, '\n'))
    mixed += "a1: " + std::string(line) + "\nbeta: " + replaced(std::string(line), "60.00", "48.00") + "\n";
  const Observation seen = nccl(mixed);
  EXPECT_TRUE(seen.complete);
  EXPECT_EQ(figure(seen, kBusBandwidth), 48);
}

TEST(Nccl, EveryLayoutGivesTheSameFigure) {
  for (const std::string table : {
           "8 2 float sum 0.012 4.00 7.00 2e-07 0.012 5.00 8.00 2e-07",
           "# bytes N type root time algbw busbw delta\n8 2 float 0 0.012 4.00 7.00 0e+00",
           "8 2 float 16215 4.00 7.00 0e+00 16203 5.00 8.00 0e+00",
           "8 2 int8 sum 3 16215 4.00 7.00 0e+00 16203 5.00 8.00 0e+00",
           "8 2 bfloat16 none -1 1.2e+07 4.00 7.00 0 12.5 5.00 8.00 N/A",
           "8 2 f8e4m3 sum -1 12.5 4.00 7.00 0 12.5 5.00 8.00 0 2026-01-02 03:04:05",
           "8 2 float sum -1 12.5 4.00 7.00 0 1.0 2.0 2.0 3.1 12.5 5.00 8.00 0 1.0 2.0 2.0 3.1",
       }) {
    const Observation seen = nccl(table + "\n Out of bounds values : 0 OK\n Avg bus bandwidth    : 7.5\n");
    EXPECT_EQ(figure(seen, kBusBandwidth), 7) << table;
    EXPECT_EQ(seen.data_check, DataCheck::kPassed) << table;
    EXPECT_TRUE(seen.complete) << table;
  }
}

TEST(Nccl, ARowThatOtherOutputCutsIntoIsPutTogether) {
  for (const std::string cut :
       {"node1:11:11 [0] NCCL INFO Connected all rings\n", "10-0-0-1:11:11 [0] NCCL INFO x 1\n",
        "\nnode1:11:11 [0] init.cc:1 NCCL WARN harmless\n", "NCCL version 2.27.3+cuda12.9\n"}) {
    for (const std::string piece : {"sum  -1", "60.00  0", "99.00  0"}) {
      std::string log = kCleanRun;
      log.insert(log.find(piece) + piece.size(), cut);
      EXPECT_EQ(as_json(nccl(log)), as_json(nccl(kCleanRun))) << log;
    }
  }
  const std::string tagged = prefixed("[1,0]<stdout>:", kCleanRun);
  EXPECT_EQ(as_json(nccl(replaced(tagged, "sum  -1", "sum  -1[1,5]<stdout>:hello\n[1,0]<stdout>:"))),
            as_json(nccl(kCleanRun)));
}

TEST(Nccl, WrongDataIsFatalWhereverItShows) {
  const Strings logs = {
      kBanner + replaced(kRows, "16.50  0", "16.50  96") + kFooter,
      kBanner + replaced(kRows, "15.00  0", "15.00  1.34218e+08"),
      kBanner + kRows + replaced(kFooter, "0 OK", "4 FAILED"),
      kBanner + "8 2 float sum 1.0 1.00 1.00 1e+00 1.0 1.00 1.00 0e+00\n",
      kBanner + "8 2 float sum -1 1.0 1.00 1.00 12",
  };
  for (const std::string& log : logs) {
    const Observation seen = nccl(log);
    EXPECT_EQ(seen.data_check, DataCheck::kFailed) << log;
    ASSERT_EQ(seen.complaints.size(), 1) << log;
    EXPECT_TRUE(seen.complaints[0].fatal && !seen.complaints[0].own_fault);
    EXPECT_EQ(seen.complaints[0].failure_class, FailureClass::kWrongData);
  }
}

TEST(Nccl, AFooterOfZeroProvesNothingWhenChecksWereOff) {
  EXPECT_EQ(nccl(kBanner + "8 2 float sum -1 1.0 1.00 1.00 N/A 1.0 1.00 1.00 N/A\n" + kFooter).data_check,
            DataCheck::kUnchecked);
}

TEST(Nccl, ARowWithAMangledNumberIsDroppedAndNoRowsIsNoResult) {
  for (const std::string word : {"40.00", "60.00", "99.00"})
    EXPECT_EQ(figure(nccl(replaced(kCleanRun, word, "NaNbad")), kBusBandwidth), 45) << word;
  const Observation none = nccl(kBanner + "8 2 float sum 0 1.0 1.00 1.00 0 1.0 1.00 1.00 NaNbad\n" + kFooter);
  EXPECT_TRUE(none.started);
  EXPECT_FALSE(none.complete);
  EXPECT_TRUE(none.figures.empty());
}

std::string collapsing_run() {
  return replaced(replaced(kCleanRun, "30.00  45.00", "6.00  9.00"), "    4096 ", "67108864 ");
}

TEST(Nccl, ASweepThatCollapsesPassesOnlyByAThresholdOnItsBandwidth) {
  const auto verdict_for = [](double least) {
    const FigureTest test{"busBandwidthGBps", "", [=](double value) { return value >= least; }};
    return inspect(collapsing_run(), {.thresholds = {test}}).verdict;
  };
  EXPECT_EQ(inspect(collapsing_run()).verdict, LogVerdict::kCouldNotTest);
  EXPECT_THAT(inspect(collapsing_run() + std::string(kCleanRun)).reason, HasSubstr("collapses"));
  EXPECT_EQ(verdict_for(5), LogVerdict::kPassed);
  EXPECT_EQ(verdict_for(25), LogVerdict::kFailed);
}

TEST(Nccl, ASweepThatCollapsesIsJudgedAtItsLargestSize) {
  const Observation seen = nccl(collapsing_run());
  EXPECT_EQ(figure(seen, kBusBandwidth), 9);
  EXPECT_THAT(seen.complaints.at(0).message, HasSubstr("falls from 60.00 to 9.000 GB/s"));
}

TEST(Nccl, MpichsTagMayStandInsideARow) {
  EXPECT_EQ(figure(nccl(prefixed("[0] ", replaced(kCleanRun, "  10.0  ", "[0]  10.0  "))), kBusBandwidth),
            60);
}

TEST(Nccl, RanksThatNeverMetMeetNoThreshold) {
  const InspectOptions any{.thresholds = {{"busBandwidthGBps", "true", [](double) { return true; }}}};
  const std::string alone = replaced(kCleanRun, "node2", "node1");
  EXPECT_THAT(inspect(prefixed("0: ", alone) + prefixed("1: ", alone), any).reason, HasSubstr("MPI"));
  EXPECT_EQ(inspect(prefixed("n1: ", alone) + prefixed("n2: ", alone), any).verdict, LogVerdict::kPassed);
}

TEST(Nccl, TheNextRowIsAwaitedByThePaceOfThoseBefore) {
  const auto reader = make_output_reader(OutputFormat::kNcclTests);
  Time now;
  for (const std::string_view row : split(trim(kRows), '\n')) {
    reader->set_clock(now += std::chrono::seconds(10));
    reader->feed(std::string(row) + "\n");
  }
  EXPECT_EQ(reader->progress().next_row_by, now + std::chrono::seconds(30));
}

TEST(Nccl, ARailThatItsTwinCarriedIsNoPass) {
  const auto host = [](const std::string& name, const std::string& second) {
    return prefixed(name + ":7:8 [0] NCCL INFO ",
                    "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>\n"
                    "Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0/GDRDMA\n"
                    "Channel 00/0 : 0[1] -> 1[1] [send] via NET/" +
                        second + "\n");
  };
  const auto log = [&](const std::string& second) {
    return "# muster start node=0 nodes=1 test=rails host=n1\n" + host("n1", "IB/1") + host("n2", second) +
           "# muster figure node=0 metric=railBandwidthGBps value=48\n# muster done node=0 check=passed\n";
  };
  EXPECT_EQ(inspect(log("IB/1")).observation.facts.at("rails.n2"), "rail0 mlx5_0, rail1 mlx5_1");
  EXPECT_EQ(outcome(log("IB/1")), "passed");
  EXPECT_THAT(inspect(log("IB/0")).reason, HasSubstr("n2: its rails went through 1 NIC"));
}

TEST(Nccl, ACollectiveRecordsTheNicsThatEachHostSentThrough) {
  const auto host = [](const std::string& name, const char* nic) {
    return prefixed(name + ":7:8 [0] NCCL INFO ",
                    fmt::format("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_4:1/IB [2]mlx5_10:1/IB [RO]\n"
                                "Channel 00/0 : 7[7] -> 8[0] [receive] via NET/IB/0/GDRDMA\n"
                                "Channel 00/0 : 1[1] -> 9[1] [send] via NET/IB/1(2)/GDRDMA\n"
                                "Channel 01/0 : 2[2] -> 9[1] [send] via NET/IB/{}/GDRDMA/Shared\n",
                                nic));
  };
  const Inspection seen = inspect(
      "# muster start node=0 nodes=1 test=alltoall host=cpu1\n"
      "# muster uses node=0 nic=eth2\n" +
      host("n1", "2") + host("n2", "2") + host("n3", "1"));
  using testing::Pair;
  EXPECT_THAT(seen.observation.facts,
              testing::ElementsAre(Pair("nics.cpu1", "eth2"), Pair("nics.n3", "mlx5_4"),
                                   Pair("nics.n[1-2]", "mlx5_4, mlx5_10")));
}

TEST(Nccl, CopiesThatNeverMetMeetNoThresholdAlsoInALogWithoutTags) {
  const auto ranks = [](const char* first, const char* second) {
    return fmt::format(
        "#  Rank  0 Group  0 Pid 71 on {} device  0 [0x18] NVIDIA H100\n"
        "#  Rank  1 Group  0 Pid 71 on {} device  1 [0x2a] NVIDIA H100\n",
        first, second);
  };
  const std::string start = "# nThread 1 nGpus 2 minBytes 1073741824 maxBytes 1073741824\n";
  const std::string row = "1073741824 268435456 float sum -1 3000 357.9 357.9 0 3000 357.9 357.9 0\n";
  const std::string end = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 357.9\n";
  const auto reason = [](const std::string& log) {
    Inspector inspector("log",
                        {.thresholds = {{"busBandwidthGBps", "", [](double bus) { return bus > 40; }}}});
    inspector.feed(log);
    return inspector.finish().reason;
  };
  const auto whole = [&](const char* first, const char* second) {
    return start + ranks(first, second) + row + end;
  };
  const auto apart = HasSubstr("2 hosts each ran a test of their own");
  EXPECT_THAT(reason(whole("a", "a") + whole("b", "b")), apart);
  EXPECT_THAT(reason(start + start + ranks("a", "a") + ranks("b", "b") + row + row + end + end), apart);
  EXPECT_EQ(reason(whole("a", "a") + whole("a", "a")), "complete, and its data was right");
  EXPECT_EQ(reason(whole("a", "a") + whole("b", "b") + whole("a", "b")), "complete, and its data was right");
}

TEST(Nccl, CrashesGetAClassAndASite) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"n1: Test CUDA failure common.cu:9 'CUDA-capable device(s) is/are busy or unavailable'", "busy n1 "},
      {"alpha: Test CUDA failure common.cu:9 'out of memory'", "configuration alpha "},
      {"n1: Test CUDA failure common.cu:9 'unknown error'", "symptom n1 "},
      {"n1: Test NCCL failure a.cu:9 'remote process exited or there was a network error'", "symptom n1 "},
      {"n2:5:6 [3] enqueue.cc:1 NCCL WARN Cuda failure 'uncorrectable ECC error encountered'", "gpu n2 gpu3"},
      {"n1: Test NCCL failure a.cu:9 'remote process exited or there was a network error'\n"
       "n2:5:6 [1] net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer 10.0.0.1<4> with "
       "status=IBV_WC_RETRY_EXC_ERR(12) vendor_err=129 hca mlx5_1",
       "network n2 mlx5_1"},
      {"n1: Test NCCL failure a.cu:9 'unhandled system error'\nn2:5:6 [0] a.cc:1 NCCL WARN Bootstrap : no "
       "socket "
       "interface found",
       "configuration n2 "},
      {"ssh: connect to host n7 port 22: Connection refused", "launch n7 "},
      {"srun: error: Unable to allocate resources: Invalid partition name specified", "launch  "},
      {"There are not enough slots available in the system to satisfy the 4", "launch  "},
      {"ORTE has lost communication with a remote daemon.", "symptom  "},
  };
  for (const auto& [log, expected] : cases) {
    const Observation seen = nccl(log + "\n");
    ASSERT_FALSE(seen.complaints.empty()) << log;
    const Complaint& first = seen.complaints[0];
    EXPECT_EQ(std::string(name_of(first.failure_class)) + " " + first.site.host + " " + first.site.device,
              expected);
    EXPECT_FALSE(first.own_fault);
    EXPECT_EQ(seen.started, contains(log, ": Test ")) << log;
  }
}

TEST(Nccl, LaunchNoiseBeforeARunThatStartedIsNoComplaint) {
  EXPECT_TRUE(nccl("Host key verification failed.\n" + kBanner).complaints.empty());
}

TEST(Nccl, RepeatedComplaintsStayBounded) {
  std::string log;
  for (int i = 0; i < 500; ++i)
    log += "n" + std::to_string(i / 2) + ": Test NCCL failure a.cu:1 'internal error'\n";
  const Observation seen = nccl(log + "n9: Test CUDA failure a.cu:1 'uncorrectable ECC error encountered'\n");
  EXPECT_EQ(seen.complaints.size(), 65);
  EXPECT_THAT(seen.complaints[0].message, HasSubstr("ECC"));
}

TEST(Nccl, TransportsAreListedOnce) {
  EXPECT_THAT(
      nccl("a:1:1 [0] NCCL INFO Using network AWS Libfabric\nb:1:1 [0] NCCL INFO Using network Socket\n"
           "c:1:1 [0] NCCL INFO Using network Socket\n")
          .transports,
      ElementsAre("AWS Libfabric", "Socket"));
}

TEST(PlainOutput, AnyOutputIsAStartAndNothingIsFatal) {
  EXPECT_FALSE(observe(OutputFormat::kNone, "").started);
  EXPECT_TRUE(observe(OutputFormat::kNone, "").complete);
  const Observation seen = observe(OutputFormat::kNone, kCleanRun + "n1: Test NCCL failure a.cu:1 'x'");
  EXPECT_TRUE(seen.started && seen.figures.empty());
  EXPECT_FALSE(seen.complaints.at(0).fatal);
}

}  // namespace
}  // namespace muster::test
