#include <fmt/core.h>

#include "base/files.h"
#include "support/muster.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

/// The real agents and probe, over test doubles of the GPU libraries.
class WithGpuDoubles : public MusterTest {
 protected:
  WithGpuDoubles() { env["LD_LIBRARY_PATH"] = build_path("tests/node/probe/doubles"); }

  Ended with_faults(const std::string& faults, const std::string& category, Strings more = {}) {
    env["DOUBLE_FAULTS"] = faults;
    more.insert(more.end(), {"--nodes", "4", "--category", category});
    return certify(more);
  }
};

TEST_F(WithGpuDoubles, EveryProbeCategoryPassesOnSoundNodes) {
  Strings flags = {"--nodes",         "2",          "--max-bytes", "256K",     "--set",
                   "numIterations=2", "--duration", "1s",          "--window", "500ms"};
  for (const char* category :
       {"communication/gpu-all-reduce", "communication/gpu-all-gather", "communication/gpu-reduce-scatter",
        "communication/gpu-alltoall", "communication/gpu-sendrecv", "communication/gpu-rails", "compute/gemm",
        "memory/bandwidth", "memory/host-copy", "memory/peer-copy"}) {
    flags.insert(flags.end(), {"--category", category});
  }
  const Ended ended = certify(flags);
  EXPECT_EQ(ended.status, 0) << muster({"report"}).output << ended.errors;
  EXPECT_EQ(ended.json()["workflows"].items().at(10)["category"].text(), "stress/burn-in");
}

TEST_F(WithGpuDoubles, ASlowGpuIsNamed) {
  const Ended ended = with_faults("slow:1:node3", "compute/gemm");
  ASSERT_THAT(ended.named("findings"), ElementsAre("node3 gpu1 Slow"));
  const Doc ticket = ended.json()["findings"].items()[0]["ticket"];
  EXPECT_EQ(ticket["serial"].text(), "1650000000001");
  EXPECT_EQ(ticket["uuid"].text(), "GPU-00000000-0000-0000-0000-000000000001");
}

TEST_F(WithGpuDoubles, SoIsOneThatComputesWrongly) {
  EXPECT_THAT(with_faults("corrupt:0:node2", "compute/gemm").named("findings"),
              ElementsAre("node2 gpu0 WrongData"));
}

TEST_F(WithGpuDoubles, ASlowRailIsNamedWithItsNode) {
  const Ended ended = with_faults("slow-rail:1:node4", "communication/gpu-rails", {"--max-bytes", "1M"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("node4 rail1 Slow"));
}

TEST_F(WithGpuDoubles, ANodeThatLostAGpuFailsByNameAndTheRestRun) {
  const Ended ended = with_faults("lost:1:node2", "communication/gpu-all-reduce", {"--max-bytes", "64K"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("node2 GpuMissing"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 3);
}

TEST_F(WithGpuDoubles, AGpuInUseIsNotTestedAndNotBlamed) {
  for (const std::string fault : {"busy", "exclusive"}) {
    const Ended ended = with_faults(fault + ":0:node1", "compute/gemm");
    EXPECT_EQ(ended.status, 3);
    EXPECT_THAT(ended.named("untested"), ElementsAre("node1 GpuBusy"));
  }
}

TEST_F(WithGpuDoubles, CountersAreReadAroundAJob) {
  const std::string marker = folder.path("worn");
  env["DOUBLE_WORN"] = marker;
  const Ended ended =
      muster({"run", "-", "--nodes", "1", "-o", "json"},
             "kind: WorkloadRun\nspec: {numNodes: 1, framework: {exec: {command: [touch, " + marker + "]}}}");
  EXPECT_EQ(ended.status, 0);
  EXPECT_THAT(ended.output, HasSubstr("node1 gpu1: eccCorrected went up by 5 during the test"));
  EXPECT_THAT(ended.output, HasSubstr("node1 gpu1: nvlinkErrors went up by 90 during the test"));
}

/// A diagnosis, whose short jobs may share a process.
class KeptProbe : public WithGpuDoubles {
 protected:
  Ended diagnose(const std::string& faults, Strings more = {}) {
    env["DOUBLE_FAULTS"] = faults;
    env["DOUBLE_CALLS"] = folder.path("calls");
    more.insert(more.begin(), {"diagnose", "-o", "json", "--nodes", "6", "--max-bytes", "1M", "--category",
                               "communication/gpu-all-reduce"});
    return muster(more);
  }

  int calls(const std::string& line) const {
    const std::string text = read_file(folder.path("calls"));
    return static_cast<int>(std::ranges::count(split(text, '\n'), line));
  }

  static int jobs_of(const Ended& ended, const std::string& node) {
    const Doc report = ended.json();
    return static_cast<int>(std::ranges::count_if(
        report["workflows"].items().at(0)["jobs"].items(),
        [&](const Doc& job) { return std::ranges::count(job["nodes"].items(), Doc(node)) > 0; }));
  }
};

TEST_F(KeptProbe, ContextsAndBuffersServeSeveralRoundsAndTheSlowNodeIsNamed) {
  const Ended ended = diagnose("slow:1:node3");
  EXPECT_THAT(ended.named("findings"), ElementsAre(HasSubstr("node3"))) << muster({"report"}).output;
  const int starts = calls("node3 init");
  EXPECT_LT(starts, jobs_of(ended, "node3"));
  // A process takes at most two buffers on each of two GPUs.
  EXPECT_THAT(calls("node3 allocate"), testing::AllOf(testing::Gt(0), testing::Le(4 * starts)));
}

TEST_F(KeptProbe, ANodeOnWhichAnotherProcessTurnsUpStartsAnewEachTime) {
  const Ended ended = diagnose("slow:1:node3,busy-later:0:node3");
  EXPECT_EQ(calls("node3 init"), jobs_of(ended, "node3"));
  EXPECT_LT(calls("node1 init"), jobs_of(ended, "node1"));
}

TEST_F(KeptProbe, AHangInItsSecondJobIsEnded) {
  const Ended ended = diagnose("nccl-hang-later:0:node2", {"--timeout-per-job", "4s"});
  EXPECT_THAT(ended.output, HasSubstr("JobTimedOut"));
  EXPECT_THAT(ended.named("findings"), testing::Each(HasSubstr("node2")));
  EXPECT_GT(calls("node2 init"), 1);
}

TEST_F(KeptProbe, AnotherTestFindsTheGpusFree) {
  const Ended ended = diagnose("", {"--category", "compute/gemm"});
  EXPECT_EQ(ended.status, 0) << muster({"report"}).output;
  EXPECT_EQ(calls("node1 beside another"), 0);
}

TEST_F(KeptProbe, NoneIsKeptIfAnotherProgramFollows) {
  const Ended ended = diagnose("slow:1:node3", {"--category", "communication/nccl-all-reduce"});
  EXPECT_GE(calls("node3 init"), jobs_of(ended, "node3"));
}

class Counted : public MusterTest {
 protected:
  /// Two nodes under a launcher whose second node shows `before` and then `after` as its counters.
  Ended with_counters(const std::string& before, const std::string& after, int exit_code = 0) {
    folder.write("good.log", nccl_output(400));
    folder.write("counters", before);
    folder.write("after", after);
    const std::string launcher = folder.script("launcher", fmt::format(R"(cd '{}'
if [[ $2 == counters ]]; then sed 's/^/# muster counter node=0 host=b.example.org /' counters; exit; fi
cp after counters; cat good.log; exit {})",
                                                                       folder.path(), exit_code));
    return certify(
        {"--backend", "command", "--launcher", launcher, "--hosts", "a,b gpus=8", "--counters", "on"});
  }
};

TEST_F(Counted, ALinksErrorsAreRecordedAndWarnedOfButConvictNobody) {
  const Ended ended = with_counters(
      "device=mlx5_1 name=symbol_error value=10\ndevice=gpu0 name=powerThrottledNs value=1\ndevice=gpu0 "
      "name=eccUncorrected value=2\n",
      "device=mlx5_1 name=symbol_error value=17\ndevice=gpu0 name=powerThrottledNs value=9\ndevice=gpu0 "
      "name=eccUncorrected value=2\n");
  EXPECT_EQ(ended.status, 0);
  EXPECT_EQ(ended.json()["workflows"].items().at(0)["jobs"].items().at(0)["counters"].items().size(), 2);
  EXPECT_THAT(muster({"report"}).output, testing::AllOf(HasSubstr("b mlx5_1: symbol_error went up by 7"),
                                                        testing::Not(HasSubstr("powerThrottled"))));
}

TEST_F(Counted, AnUncorrectedErrorOrAHardwareXidNamesTheGpu) {
  EXPECT_THAT(
      with_counters("device=gpu2 name=eccUncorrected value=0\n", "device=gpu2 name=eccUncorrected value=1\n")
          .named("findings"),
      ElementsAre("b gpu2 DeviceFault"));
  const std::string quiet = "device=kernel name=xids value=0\n";
  EXPECT_THAT(with_counters(quiet, "device=kernel name=xids value=1\ndevice=gpu5 name=xid79 value=1\n", 1)
                  .named("findings"),
              ElementsAre("b gpu5 DeviceFault"));
  EXPECT_EQ(with_counters(quiet, "device=kernel name=xids value=1\ndevice=gpu5 name=xid13 value=1\n").status,
            0);
  EXPECT_EQ(with_counters("", "device=kernel name=xids value=1\ndevice=gpu5 name=xid79 value=1\n").status, 0);
}

}  // namespace
}  // namespace muster::test
