#include <gmock/gmock.h>

#include "resolving.h"
#include "run/plan/catalog_check.h"
#include "run/plan/option_checks.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Entries, TheBuiltInCatalogPassesItsOwnCheck) {
  EXPECT_EQ(refusal([] { check_catalog(builtin_catalog()); }), "(accepted)");
}

TEST(Entries, TimeoutsAreSizedToTheTestAndTheUsersAlwaysApplies) {
  // A healthy level 4 took 1h31m on GB200.
  EXPECT_EQ(resolved("diagnostics/dcgm-level4", "", {}).cohorts[0].timeout, 3h);
  EXPECT_EQ(resolved("diagnostics/dcgm-level1", "", {}).cohorts[0].timeout, 5min);
  EXPECT_EQ(resolved("training/nemotron5-8b", "", {}).cohorts[0].timeout, 24h);
  for (const std::string& category : builtin_catalog().categories())
    EXPECT_EQ(resolved(category, "timeoutPerJob: 77m", {.count = 4}).cohorts.at(0).timeout, 77min)
        << category;
}

TEST(Entries, AScaleThatCannotApplyIsNamedBesideTheOneThatRuns) {
  for (const std::string category :
       {"communication/nccl-loopback", "diagnostics/dcgm-level4", "diagnostics/host"}) {
    const WorkflowSpec workflow = resolved(category, "testScale: intra-rack", {});
    EXPECT_EQ(workflow.scale, Scale::kIntraNode);
    EXPECT_EQ(workflow.requested_scale, Scale::kIntraRack);
    EXPECT_THAT(check_options(asking_for(category, "testScale: intra-rack"), builtin_catalog(), kOnHosts),
                ElementsAre(HasSubstr("runs at intra-node scale, not intra-rack")));
  }
}

TEST(Entries, DcgmUsesTheLocalEngineOnHostsAndTheOperatorsInContainers) {
  EXPECT_THAT(command_of(resolved("diagnostics/dcgm-level2", "", {})).words,
              ElementsAre("dcgmi", "diag", "--host", "localhost", "--run", "2", "--json", "--verbose"));
  const Command contained = command_of(resolved("diagnostics/dcgm-level4", "", {}, kInContainers));
  EXPECT_EQ(flag_of(contained, "--host"), "nvidia-dcgm.gpu-operator.svc:5555");
  EXPECT_THAT(flag_of(contained, "-p"), HasSubstr(";nvbandwidth.is_allowed=true"));
  EXPECT_EQ(
      flag_of(command_of(resolved("diagnostics/dcgm-level4", "dcgmHost: mine", {}, kInContainers)), "--host"),
      "mine");
}

TEST(Entries, TrainingIsParallelAndSizedByArchitecture) {
  struct Case {
    std::string variant;
    std::string model;
    int gpus;
    std::string tensor_parallel;
    int min_nodes;
    int multiple_of;
  };
  for (const Case& c : std::vector<Case>{{"8b", "h100", 8, "2", 1, 1},
                                         {"8b", "h100", 1, "2", 4, 2},
                                         {"8b", "a100", 4, "8", 2, 2},
                                         {"8b", "l40s", 8, "4", 1, 1},
                                         {"8b", "gb200", 4, "1", 1, 1},
                                         {"56b", "h100", 8, "8", 4, 1},
                                         {"56b", "gb300", 4, "4", 8, 1}}) {
    SCOPED_TRACE(c.variant + " on " + c.model);
    const WorkflowSpec workflow =
        resolved("training/nemotron5-" + c.variant, "", {.model = c.model, .count = 8, .gpus = c.gpus});
    const Command command = command_of(workflow, 8);
    EXPECT_EQ(flag_of(command, "--tensor-model-parallel-size"), c.tensor_parallel);
    EXPECT_EQ(flag_of(command, "--global-batch-size"), std::to_string(8 * c.gpus));
    EXPECT_EQ(workflow.cohorts[0].size_rule.min_nodes, c.min_nodes);
    EXPECT_EQ(workflow.cohorts[0].size_rule.multiple_of, c.multiple_of);
  }
  EXPECT_EQ(resolved("training/nemotron5-56b", "", {.count = 3}).before_launch.untested.at(0).reason,
            Reason::kTooFewNodes);
}

TEST(Entries, TrainingOptionsBecomeFlagsThatMegatronAccepts) {
  const auto flag = [](const std::string& options, const char* name) {
    return flag_of(command_of(resolved("training/nemotron5-8b", options, {})), name);
  };
  EXPECT_EQ(flag("", "--save-interval"), "(absent)");
  EXPECT_EQ(flag("enableCheckpoint: true, checkpointDir: /c, saveInterval: 30", "--save-retain-interval"),
            "1020");
  EXPECT_EQ(flag("maxSteps: -1, exitDurationMins: 10", "--train-iters"), "6000");
  EXPECT_EQ(flag("maxSteps: 5", "--log-interval"), "1");
  const WorkflowSpec small = resolved("training/nemotron5-8b", "", {.model = "l40"});
  EXPECT_EQ(flag_of(command_of(small, 1), "--seq-length"), "2048");
  EXPECT_EQ(flag_of(command_of(small, 2), "--seq-length"), "8192");
}

TEST(Entries, TrainingThatCannotWorkIsRefusedBeforeLaunch) {
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"enableCheckpoint: true", "needs checkpointDir"},
           {"maxSteps: 0", "maxSteps must be"},
           {"maxSteps: -1, exitDurationMins: 2000", "outlast timeoutPerJob"}}) {
    EXPECT_THAT(refusal([&, &text = options] { resolved("training/nemotron5-8b", text, {}); }),
                HasSubstr(cause));
  }
}

TEST(Entries, CutlassGemmIsTheProbesGemm) {
  const WorkflowSpec alias = resolved("compute/cutlass-gemm", "gemmFloorTFLOPS: 600", {});
  EXPECT_EQ(command_of(alias).words, command_of(resolved("compute/gemm", "", {})).words);
  EXPECT_THAT(alias.cohorts[0].thresholds.at("gemmTFLOPs"), HasSubstr("value >= 600"));
}

}  // namespace
}  // namespace muster::test
