#include <fmt/core.h>

#include "run/engine/engine.h"
#include "run/engine/harness.h"

namespace muster::test {
namespace {

constexpr const char* kEight = "n[1-8] gpus=4 model=NVIDIA-GB200 clique=a";

std::string workload(const std::string& spec) { return "kind: WorkloadRun\nspec: {" + spec + "}\n"; }
std::string exec_on(int nodes, const std::string& more = "") {
  return workload(fmt::format("numNodes: {}, framework: {{exec: {{command: [check]}}}}, {}", nodes, more));
}

TEST(WorkloadRun, NumNodesIsAGroupSizeAndTheDefaultTargetIsTheGpuNodes) {
  EXPECT_THAT(certify(exec_on(4), std::string(kEight) + "\nlogin").groups, ElementsAre("n[1-4]", "n[5-8]"));
}

// NVCRE #85: intra-node ran one job over all nodes.
TEST(WorkloadRun, IntraNodeRunsOneJobOnEachNode) {
  const Result result = certify(exec_on(4, "orchestration: {testScale: intra-node}"), "n[1-4] gpus=8");
  EXPECT_THAT(result.groups, ElementsAre("n1", "n2", "n3", "n4"));
  EXPECT_THAT(result.warnings(), ElementsAre(HasSubstr("numNodes has no effect")));
}

TEST(WorkloadRun, UnpinnedRunsOneJobOfExactlyItsSize) {
  const Result result = certify(exec_on(3, "orchestration: {placement: Unpinned}"), kEight);
  EXPECT_THAT(result.groups, ElementsAre("n[1-3]"));
  EXPECT_EQ(result.outcome(), "passed");
  EXPECT_THAT(certify(exec_on(9, "orchestration: {placement: Unpinned}"), kEight).untested(),
              ElementsAre("n[1-8] TooFewNodes"));
}

TEST(WorkloadRun, KeepsOffAConvictedNodeThatACertificationTests) {
  const std::string nodes = R"({kind: List, items: [
      {kind: Node, metadata: {name: n1, labels: {nvidia.com/gpu.count: '8', muster.dev/convicted: Slow}}},
      {kind: Node, metadata: {name: n2, labels: {nvidia.com/gpu.count: '8'}}}]})";
  EXPECT_THAT(certify(exec_on(1, "orchestration: {placement: Unpinned}"), nodes).groups, ElementsAre("n2"));
  EXPECT_THAT(certify(exec_on(1), nodes).untested(), ElementsAre("n1 NotReady"));
  for (const std::string selector : {"nodeSelector: {muster.dev/convicted: Slow}",
                                     "matchExpressions: [{key: muster.dev/convicted, operator: Exists}]"})
    EXPECT_THAT(certify(exec_on(1, "target: {" + selector + "}"), nodes).groups, ElementsAre("n1"));
  EXPECT_THAT(certify(all_reduce("testScale: intra-node"), nodes).groups, ElementsAre("n1", "n2"));
}

TEST(WorkloadRun, TheUsersWordsAndVariablesArriveUnchanged) {
  const Result result = certify(
      workload("numNodes: 8, env: [{name: NCCL_MNNVL_ENABLE, value: '0'}, {name: V, value: '$${a}'}], "
               "framework: {mpi: {binary: /b, mpirunPath: /m, args: ['${HOME}', 'a b', 007], mpiArgs: "
               "[--mca, '${x}']}}"),
      kEight);
  const Command& command = *result.launches.at(0).command;
  EXPECT_THAT(command.words, ElementsAre("/b", "${HOME}", "a b", "007"));
  EXPECT_THAT(command.mpi_args, testing::IsSupersetOf({"--mca", "${x}"}));
  EXPECT_EQ(command.mpirun, "/m");
  EXPECT_EQ(command.ranks_per_node, 4);
  EXPECT_EQ(command.env.at("NCCL_MNNVL_ENABLE"), "0");
  EXPECT_EQ(command.env.at("V"), "$${a}");
}

TEST(WorkloadRun, OverridesApplyWhereTheyMatchAndTheRestOfThemIsNamed) {
  const Result result =
      certify(exec_on(8, R"(env: [{name: A, value: own}, {name: B, value: own}], overrides: [
      {when: {gpuArchitecture: {equals: gb200}}, orchestration: {iterations: 2}, dependencies: [{kind: Thing}],
       jobTemplate: {spec: {workload: {trainJob: {trainer: {env: [{name: A, value: gb}], args: [--fast]}}}}}},
      {when: {platform: {in: [aws]}}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/env/-, value: {name: B, value: aws}}]}])"),
              kEight);
  ASSERT_EQ(result.launches.size(), 2);
  const Command& command = *result.launches[0].command;
  EXPECT_EQ(command.env.at("A"), "gb");
  EXPECT_EQ(command.env.at("B"), "own");
  EXPECT_THAT(command.words, ElementsAre("check", "--fast"));
  EXPECT_THAT(result.warnings(), ElementsAre(HasSubstr("an override's dependencies has no effect")));
}

TEST(WorkloadRun, BadManifestsAreRefused) {
  const std::map<std::string, std::string> cases = {
      {workload("numNodes: 1, framework: {}"), "give exactly one of torch, mpi, exec"},
      {workload("numNodes: 1, framework: {torch: {script: a, module: b}}"),
       "give exactly one of script, module"},
      {exec_on(1, "config: {inline: {../x: y}}"), "'../x' is not a file name"},
      {exec_on(1, "orchestration: {placement: Unpinned, testScale: intra-rack}"),
       "cannot have testScale intra-rack"},
      {exec_on(1, "goodputMeasurement: {logProfileRef: megatron-trainig}"),
       "did you mean 'megatron-training'?"},
      {exec_on(1, "volumeMounts: [{name: data, mountPath: /data}]"), "needs the name of one of the volumes"},
  };
  for (const auto& [manifest, cause] : cases)
    EXPECT_THAT(refusal_of(manifest), testing::AllOf(HasSubstr("cert.yaml:2"), HasSubstr(cause)));
}

TEST(WorkloadRun, TheExitStatusOfAUsersCheckIsItsVerdictOnEveryNode) {
  EXPECT_EQ(certify(exec_on(1), kEight,
                    [](const Launch&) {
                      return Behaviour{"too old\n", 1};
                    })
                .findings()
                .size(),
            8);
  EXPECT_THAT(certify(exec_on(1), kEight,
                      [](const Launch&) {
                        return Behaviour{"", 127};
                      })
                  .untested(),
              ElementsAre("n[1-8] LaunchFailed"));
}

std::string training(const std::string& more) {
  return exec_on(8, "goodputMeasurement: {logProfileRef: mine, sampleInterval: 1s}, " + more) + R"(---
kind: LogProfile
metadata: {name: mine}
spec:
  timestamp: {layout: "2006-01-02 15:04:05"}
  patterns:
    applicationStart: {regex: '^begin'}
    trainingStep: {regex: '^step (?P<globalStep>\d+) took (?P<stepTiming>\S+)'}
    checkpointSave: {regex: '^saving (?P<step>\d+)'}
    checkpointDone: {regex: '^saved (?P<step>\d+)'}
)";
}

/// Logs a step every ten seconds, with a checkpoint after `saved_step`.
Behaviour stepping(int first, int last, int saved_step = 0) {
  Behaviour behaviour{.takes = 10s * (last - first + 1) + 1s, .early_output = {{0s, "begin\n"}}};
  for (int step = first; step <= last; ++step) {
    behaviour.early_output[10s * (step - first + 1)] =
        fmt::format("step {} took 10\n", step) +
        (step == saved_step ? fmt::format("saving {0}\nsaved {0}\n", step) : "");
  }
  return behaviour;
}

TEST(Training, ThresholdsAreEnforcedAndAMissingFigureIsNoPass) {
  const Script script = [](const Launch&) { return stepping(1, 6); };
  EXPECT_EQ(certify(training("thresholds: {avgStepTimeSec: value <= 10}"), kEight, script).outcome(),
            "passed");
  EXPECT_EQ(certify(training("thresholds: {avgStepTimeSec: value < 10}"), kEight, script).outcome(),
            "failed");
  EXPECT_THAT(certify(training("thresholds: {avgTFLOPsPerGPU: value > 1}"), kEight, script).untested(),
              ElementsAre("n[1-8] MeasurementMissing"));
}

TEST(Training, DyingBeforeTheFirstStepBlamesNobodyUnlessAGpuErrorShows) {
  const auto dying = [](const std::string& output) {
    return certify(training(""), kEight, [&](const Launch&) { return Behaviour{output, 1}; }).outcome();
  };
  EXPECT_EQ(dying("begin\ntrain.py: error: unrecognized arguments: --x\n"), "could-not-test");
  EXPECT_EQ(dying("begin\nRuntimeError: CUDA error: uncorrectable ECC error encountered\n"), "failed");
  EXPECT_EQ(dying("begin\nstep 1 took 1\nKilled\n"), "failed");
}

TEST(Training, BandwidthAndStepsCanBeMeasuredFromOneLog) {
  const Result result =
      certify(training("bandwidthMeasurement: {logProfileRef: nccl-bandwidth}"), kEight, [](const Launch&) {
        Behaviour behaviour = stepping(1, 4);
        behaviour.output = nccl_output(800);
        return behaviour;
      });
  EXPECT_EQ(result.job(0)["metrics"]["busBandwidthGBps"].number(), 800);
  EXPECT_EQ(result.job(0)["metrics"]["avgStepTimeSec"].number(), 10);
}

TEST(Training, AStallIsNoticedLongBeforeTheTimeout) {
  const auto stalled_after = [](Behaviour behaviour) {
    behaviour.takes.reset();
    const Result result = certify(training("stallMultiplier: 3, startupStallTimeoutSeconds: 100"), kEight,
                                  [&](const Launch&) { return behaviour; });
    EXPECT_EQ(result.job(0)["reason"].text(), "WorkloadStalled");
    return result.job(0)["durationSeconds"].number();
  };
  // The last step, three usual gaps, twice the sample interval, and a second to stop.
  EXPECT_EQ(stalled_after(stepping(1, 5)), 50 + 30 + 2 + 1);
  EXPECT_EQ(stalled_after(stepping(1, 0)), 100 + 2 + 1);
}

TEST(Training, ARunThatBreaksDownGoesOnFromItsCheckpointAndLosesGoodput) {
  const auto with_breakdowns = [](int count, int saved_step) {
    return certify(training("checkpoint: {maxRestarts: 2}"), kEight, [=, attempt = 0](const Launch&) mutable {
      Behaviour behaviour = attempt == 0 ? stepping(1, 10, saved_step) : stepping(saved_step + 1, 20);
      behaviour.exit_code = attempt++ < count ? 1 : 0;
      return behaviour;
    });
  };
  const Result once = with_breakdowns(1, 5);
  EXPECT_EQ(once.outcome(), "passed");
  EXPECT_EQ(once.job(0)["attempts"].integer(), 2);
  EXPECT_THAT(once.warnings(), Contains(HasSubstr("went on from a checkpoint 1 time")));
  EXPECT_LT(once.job(0)["metrics"]["goodputRatio"].number(),
            with_breakdowns(0, 5).job(0)["metrics"]["goodputRatio"].number() - 0.05);

  const Result always = with_breakdowns(9, 5);
  EXPECT_EQ(always.launches.size(), 3);
  EXPECT_THAT(always.job(0)["message"].text(), HasSubstr("after 2 restarts"));
  EXPECT_EQ(with_breakdowns(1, 0).launches.size(), 1);
}

// NVCRE #389: a retry was judged on the attempt before it, and declared stalled.
TEST(Training, ANewAttemptGetsItsOwnTimeToStart) {
  const Result result =
      certify(training("checkpoint: {maxRestarts: 1}, stallMultiplier: 3"), kEight,
              [attempt = 0](const Launch&) mutable {
                Behaviour behaviour = stepping(1, 10, 5);
                behaviour.exit_code = 1;
                return attempt++ == 0 ? behaviour : Behaviour{.output = "step 6 took 10\n", .takes = 10min};
              });
  EXPECT_EQ(result.outcome(), "passed");
}

// NVCRE #389: a lost write of the status forfeited the retry.
TEST(Training, ARestartThatWasNeverRecordedIsMadeOnResuming) {
  class DiesAtRestart final : public Journal {
   public:
    void record(const muster::Run& run, const Changes& /*changes*/) override {
      if (run.workflows[0].jobs[0].attempts > 1) throw std::logic_error("killed");
      stored = run;
    }
    void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}
    muster::Run stored;
  } journal;
  Behaviour crash = stepping(1, 10, 5);
  crash.exit_code = 1;
  EXPECT_THROW(carry_out(
                   plan(training("checkpoint: {maxRestarts: 1}"), kEight),
                   [&](const Launch&) { return crash; }, &journal),
               std::logic_error);
  const Result resumed = carry_out(journal.stored, [](const Launch&) { return stepping(6, 10); });
  EXPECT_EQ(resumed.outcome(), "passed");
  EXPECT_EQ(resumed.job(0)["training"]["loggedSteps"].integer(), 5);
}

TEST(Training, AStalledJobWhoseLogWentWithItsPodsStillGoesOnFromItsCheckpoint) {
  Engine first(
      plan(training("checkpoint: {maxRestarts: 1}, stallMultiplier: 3, startupStallTimeoutSeconds: 60"),
           kEight),
      Time());
  const std::string job = first.step(Time(), {}).launches.at(0).job;
  EXPECT_FALSE(
      first.step(Time(10s), {JobOutput{job, "begin\nstep 1 took 10\nsaving 1\nsaved 1\n"}}).changes.empty());
  ASSERT_THAT(first.step(Time(5min), {}).stops, ElementsAre(job));
  Engine second(first.run(), Time(5min), Engine::Resumption::kReattach);
  second.step(Time(5min), {});
  EXPECT_EQ(second.step(Time(5min), {JobEnded{job}}).launches.at(0).attempt, 2);
}

// NVCRE #177 and PR #63: a finished run's goodput moved between reads, and its last steps were lost.
TEST(Training, FiguresCoverTheLastLineAndAreFixedAtTheEnd) {
  Behaviour behaviour = stepping(1, 9);
  behaviour.output = "step 10 took 10";
  const Result result = certify(training(""), kEight, [&](const Launch&) { return behaviour; });
  EXPECT_EQ(result.job(0)["training"]["lastStep"].integer(), 10);
  EXPECT_GT(result.job(0)["metrics"]["goodputRatio"].number(), 0);
  const Result later = carry_out(result.run, measuring(1));
  EXPECT_THAT(later.launches, IsEmpty());
  EXPECT_EQ(later.job(0), result.job(0));
}

TEST(WorkloadRun, AKeyWithNothingUnderItIsAbsent) {
  const Result result = certify(
      exec_on(8, "bandwidthMeasurement: , goodputMeasurement: , initContainers: , checkpoint: , image: "),
      kEight, [](const Launch&) { return Behaviour(); });
  EXPECT_EQ(result.outcome(), "passed");
  EXPECT_THAT(result.warnings(), IsEmpty());
}

TEST(WorkloadRun, ASecretThatLooksLikeATemplateIsHiddenToo) {
  const Result result =
      certify(exec_on(8, "env: [{name: A_PASSWORD, value: 'dummy${x}value-1'}]"), kEight,
              [](const Launch&) { return Behaviour{.output = "it is dummy${x}value-1\n", .exit_code = 1}; });
  EXPECT_EQ(result.job(0)["logTail"].text(), "it is [hidden]\n");
}

TEST(Jobs, AHostInTheOutputIsMatchedToItsNodeAsOtherSourcesAre) {
  const Trial trial{.nodes = {"gpu01", "n1.a", "10.0.0.1"}};
  EXPECT_EQ(node_at(trial, {.host = "GPU01.example.com"}), trial.nodes.data());
  EXPECT_EQ(node_at(trial, {.host = "n1.b"}), nullptr);
  EXPECT_EQ(node_at(trial, {.host = "10.0.0.2"}), nullptr);
}

}  // namespace
}  // namespace muster::test
