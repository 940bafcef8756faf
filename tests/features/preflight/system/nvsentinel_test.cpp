#include "pods.h"
#include "support/nvsentinel/connector_double.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Not;

/// The variables and files are NVSentinel's; its connector is a double.
class UnderNvsentinel : public Pods {
 protected:
  UnderNvsentinel() { env["PLATFORM_CONNECTOR_SOCKET"] = "unix://" + folder.path("socket"); }

  /// Pod i of the job runs on node ni. Their names sort as 0, 3, 1, 2.
  std::vector<Pod*> start_gang(bool with_indices, const Strings& gpus = Strings(4, "2")) {
    env.insert({{"GANG_ID", "volcano-team-job"},
                {"GANG_CONFIG_DIR", folder.path()},
                {"GANG_TIMEOUT_SECONDS", "120"}});
    env.try_emplace(preflight::variables::kLayout, "{framework: megatron, tp: 2, pp: 2}");
    const Strings names = {"w-0", "w-8", "w-9", "w-10"};
    std::vector<Pod*> pods;
    for (size_t i = 0; i < names.size(); ++i) {
      pods.push_back(&start_pod({{"POD_NAME", names[i]},
                                 {"NODE_NAME", "n" + std::to_string(i)},
                                 {"DOUBLE_GPUS", gpus[i]},
                                 {"JOB_COMPLETION_INDEX", with_indices ? std::to_string(i) : ""}}));
    }
    mount("peers", "w-0;127.0.0.1;0\nw-10;127.0.0.1;1;a,b\nw-8;127.0.0.1;2\nbroken\nw-9;127.0.0.1;3");
    mount("expected_count", "4");
    return pods;
  }

  ConnectorDouble connector{folder.path("socket")};
};

TEST_F(UnderNvsentinel, APodOutsideAnyGangChecksItsOwnNode) {
  ASSERT_EQ(muster({"install", folder.path("bin")}).status, 0);
  program = {folder.path("bin/muster-preflight")};
  Pod& pod = start_pod({{"NODE_NAME", "n7"}});
  EXPECT_EQ(pod.status(), 0) << pod.log();
  EXPECT_THAT(connector.events(), ElementsAre(AllOf(HasSubstr("13=n7"), HasSubstr(" 6=1"))));
}

TEST_F(UnderNvsentinel, RanksFollowThePodsOwnIndicesAndOnlyTheFaultyNodeIsReportedAndNeverAsFatal) {
  use_gpu_doubles("slow-rail:0:w-10");
  for (Pod* pod : start_gang(true)) {
    EXPECT_EQ(pod->status(), 1) << pod->log();
    EXPECT_EQ(pod->summary().message, "n3 is at fault, in dp/2, pp/2");
  }
  EXPECT_EQ(connector.events().size(), 4U);
  for (const std::string& event : connector.events()) {
    EXPECT_EQ(contains(event, " 6=1"), !contains(event, "13=n3")) << event;
    EXPECT_THAT(event, Not(HasSubstr(" 5=1")));
  }
}

TEST_F(UnderNvsentinel, WithoutIndicesTheOrderIsNotMadeUpAndStoreOnlyNeverBlocks) {
  use_gpu_doubles("slow-rail:0:w-10");
  env["PROCESSING_STRATEGY"] = "STORE_ONLY";
  for (Pod* pod : start_gang(false)) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_EQ(pod->summary().message, "n3 is at fault");
    EXPECT_THAT(pod->summary().warnings, Contains(HasSubstr("the order of the ranks is not known")));
  }
}

TEST_F(UnderNvsentinel, AConnectorThatIsAwayStrandsNoJob) {
  Pod& pod = start_pod({{"NODE_NAME", "n7"}, {"PLATFORM_CONNECTOR_SOCKET", "unix://" + folder.path("none")}});
  EXPECT_EQ(pod.status(), 0);
  EXPECT_THAT(pod.log(), HasSubstr("warning: NVSentinel was not told"));
}

TEST_F(UnderNvsentinel, ALayoutThatWasMeantForOtherJobsStrandsNone) {
  use_gpu_doubles();
  env[preflight::variables::kLayout] = "{framework: megatron, tp: 8, pp: 4}";
  Pod& lone = start_pod({{"NODE_NAME", "n7"}});
  EXPECT_EQ(lone.summary().result, Outcome::kPassed) << lone.log();
  EXPECT_THAT(lone.summary().warnings, Contains(HasSubstr("checked without the layout")));
  for (Pod* pod : start_gang(true)) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_THAT(pod->summary().message, HasSubstr("not divisible"));
  }
}

TEST_F(UnderNvsentinel, AProbeThatCannotStartIsNoFaultOfTheLayouts) {
  std::filesystem::copy(program[0], folder.path(preflight::kPreflightProgram));
  program = {folder.path(preflight::kPreflightProgram)};
  env[preflight::variables::kLayout] = "{framework: megatron, tp: 8}";
  for (Pod* pod : start_gang(true)) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_THAT(pod->summary().message, HasSubstr("its ranks are unknown"));
  }
}

TEST_F(UnderNvsentinel, PodsWithFewerGpusHoldFewerRanks) {
  use_gpu_doubles();
  for (Pod* pod : start_gang(true, {"4", "4", "2", "2"}))
    EXPECT_EQ(pod->summary().result, Outcome::kPassed) << pod->log();
}

TEST_F(UnderNvsentinel, UnderC10dTheIndicesAreNotTheRanks) {
  use_gpu_doubles();
  env["PET_RDZV_BACKEND"] = "c10d";
  for (Pod* pod : start_gang(true))
    EXPECT_THAT(pod->summary().warnings, Contains(HasSubstr("the order of the ranks is not known")))
        << pod->log();
}

}  // namespace
}  // namespace muster::test
