#include <gmock/gmock.h>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "logs/lines/timestamp.h"
#include "logs/metrics.h"
#include "samples.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string kProfile = R"(kind: LogProfile
metadata: {name: mine}
spec:
  timestamp: {layout: "15:04:05"}
  warmupSteps: 1
  patterns:
    applicationStart: {regex: 'hello'}
    trainingStep:
      regex: '(?:at (?P<timestamp>\S+) )?step (?P<iteration>\d+)(?: took (?P<stepTiming>\d+))?'
      example: 'at 08:00:00 step 1 took 20'
      units: {stepTiming: ms}
    checkpointSave: {regex: 'saving (?P<step>\d+)'}
    checkpointDone: {regex: 'saved (?P<step>\d+)'}
)";

SharedLogProfile profile_from(const std::string& yaml) {
  return load_log_profile(parse_yaml(yaml, "p").at(0), "p");
}

Observation training(std::string_view log) { return observe(OutputFormat::kTraining, log); }

struct LiveRun {
  static constexpr Time kBegan{1'800'000'000s};
  std::unique_ptr<OutputReader> reader;

  explicit LiveRun(SharedLogProfile profile)
      : reader(make_output_reader(OutputFormat::kTraining, std::move(profile))) {}
  OutputReader& at(Duration time) const {
    reader->set_clock(kBegan + time);
    return *reader;
  }
};

TEST(Training, FiguresCoverTheWholeLogToItsLastLine) {
  const Observation seen = training(trim(kTrainingRun));
  EXPECT_TRUE(seen.started && seen.complete && seen.training->finished);
  EXPECT_EQ(seen.training->profile, "megatron-training");
  EXPECT_EQ(seen.training->last_step, 30);
  EXPECT_EQ(seen.training->last_loss, 8.5);
  EXPECT_EQ(figure(seen, kStepTime), 5);
  EXPECT_EQ(figure(seen, kTrainingFlops), 250);
  EXPECT_DOUBLE_EQ(figure(seen, kGoodput), (100.0 - 10) / 100);
}

TEST(Training, EachFrameworkIsRecognised) {
  const std::vector<std::tuple<std::string, std::string, double, double>> cases = {
      {"iteration 40/ 50 | elapsed time per iteration (ms): 1500.0 | lm loss: 7.1E+00 | TFLOPs: 140.5 |\n",
       "megatron-training", 1.5, 140.5},
      {"Step Time : 2.50s GPU utilization: 600.5MODEL_TFLOP/s/GPU\n"
       "[2026-03-01 08:00:00] iteration 40/ 50 | elapsed time per iteration (ms): 2501.0 | lm loss: 7.1E+00 "
       "|\n",
       "megatron-bridge", 2.501, 600.5},
      {"Training epoch 1, iteration 0/99 | global_step: 7 | reduced_train_loss: 2.2 | train_step_timing in "
       "s: 1.25 | "
       "TFLOPS_per_GPU: 1.1e+03\n",
       "nemo", 1.25, 1100},
      {"Epoch 0: 3%| 3/90 [00:09<04:00, reduced_train_loss=2.5, global_step=2.000, train_step_timing in "
       "s=3.0]\r"
       "Epoch 0: 4%| 4/90 [00:14<04:00, reduced_train_loss=2.4, global_step=3.000, train_step_timing in "
       "s=5.0]\r",
       "nemo", 4, -1},
      {"2026-03-01 08:00:00,000 - root - INFO - step: 10  loss: 6.1  memory: 4GiB(5%)  tflops: 1,000.50  "
       "mfu: 3%\n"
       "2026-03-01 08:00:15,500 - root - INFO - step: 20  loss: 6.0  memory: 4GiB(5%)  tflops: 999.50  mfu: "
       "3%\n",
       "torchtitan", 1.55, 1000},
  };
  for (const auto& [log, name, step_time, tflops] : cases) {
    const Observation seen = training(log);
    ASSERT_TRUE(seen.training) << log;
    EXPECT_EQ(seen.training->profile, name);
    EXPECT_TRUE(seen.training->last_loss) << log;
    EXPECT_NEAR(figure(seen, kStepTime), step_time, 1e-6) << log;
    EXPECT_EQ(figure(seen, kTrainingFlops), tflops) << log;
  }
}

TEST(Training, StepsFromOtherRanksCountOnce) {
  const std::string twice = prefixed("0: ", kTrainingRun) + prefixed("1: ", kTrainingRun);
  EXPECT_EQ(as_json(training(twice)), as_json(training(kTrainingRun)));
  EXPECT_EQ(as_json(training(kTrainingRun + kTrainingRun)), as_json(training(kTrainingRun)));
}

TEST(Training, ARestartInASavedLogCostsLostWorkAndTheResume) {
  const std::string log = R"([after megatron is initialized] datetime: 2026-03-01 08:00:00
[2026-03-01 08:00:10] iteration 10/ 40 | elapsed time per iteration (ms): 9000 |
[2026-03-01 08:01:00] iteration 20/ 40 | elapsed time per iteration (ms): 5000 |
[2026-03-01 08:01:00] saving checkpoint at iteration 20 to /c
[2026-03-01 08:01:04] scheduled an async checkpoint save at iteration 20 to /c
[2026-03-01 08:01:30] successfully saved checkpoint from iteration 20 to /c
[2026-03-01 08:01:54] iteration 30/ 40 | elapsed time per iteration (ms): 5000 |
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
[after megatron is initialized] datetime: 2026-03-01 08:05:00
successfully loaded checkpoint from /c at iteration 20
[2026-03-01 08:06:00] iteration 30/ 40 | elapsed time per iteration (ms): 9000 |
[2026-03-01 08:06:50] iteration 40/ 40 | elapsed time per iteration (ms): 5000 |
)";
  const Observation seen = training(log);
  const TrainingDetails& details = *seen.training;
  EXPECT_EQ(std::tuple(details.training_time, details.lost_work_time, details.reschedule_time,
                       details.resume_time, details.checkpoint_save_time, details.interruptions),
            std::tuple(400, 50, 186, 70, 4, 1));
  EXPECT_DOUBLE_EQ(figure(seen, kGoodput), (400.0 - 50 - 70 - 186 - 4) / (400 - 186));
  EXPECT_EQ(figure(seen, kStepTime), 5);
  EXPECT_EQ(outcome(log), "passed");
}

TEST(Training, TheClockTimesLinesThatHaveNoTimestamp) {
  const LiveRun run(profile_from(kProfile));
  run.at(0s).feed("hello\n");
  run.at(5s).feed("step 2\n");
  EXPECT_FALSE(run.reader->progress().past_warmup);
  run.at(15s).feed("step 4\nsaving 4\n");
  run.at(17s).feed("saved 4\nstep 2\n");
  run.at(25s).feed("step 6\nste");
  Progress progress = run.reader->progress();
  EXPECT_TRUE(progress.past_warmup);
  EXPECT_EQ(progress.application_start, LiveRun::kBegan);
  EXPECT_EQ(progress.last_step_time, LiveRun::kBegan + 25s);
  EXPECT_EQ(std::tuple(progress.mean_step_seconds, progress.log_interval, progress.last_checkpoint_step),
            std::tuple(5, 2, 4));

  run.at(40s).restarted();
  progress = run.reader->progress();
  EXPECT_FALSE(progress.past_warmup || progress.last_step_time || progress.application_start);
  EXPECT_EQ(progress.last_checkpoint_step, 4);
  run.at(60s).feed("importing\n");
  run.at(70s).feed("hello\n");
  run.at(73s).feed("step 6\n");
  const Observation seen = run.at(105s).finish();
  EXPECT_EQ(seen.training->interruptions, 1);
  EXPECT_DOUBLE_EQ(figure(seen, kGoodput), (100.0 - 23 - 8 - 30 - 2) / (100 - 30));
}

TEST(Training, TheZoneOfTheLogDoesNotMatter) {
  for (const std::string hour : {"00", "08", "23"}) {
    const LiveRun run(profile_from(kProfile));
    run.at(0s).feed("hello\n");
    run.at(10s).feed("at " + hour + ":00:10 step 1\n");
    run.at(95s).feed(replaced("at HH:00:50 step 2\nat HH:01:35 step 3\n", "HH", hour));
    EXPECT_DOUBLE_EQ(figure(run.at(110s).finish(), kGoodput), 0.9) << hour;
  }
  EXPECT_DOUBLE_EQ(figure(inspect("2026-03-01T00:00:00-07:00 hello\n2026-03-01T07:00:10Z step 1\n"
                                  "2026-03-01T12:31:50+05:30 step 2\n",
                                  {profile_from(kProfile)})
                              .observation,
                          kGoodput),
                   0.9);
}

TEST(Training, ASavedLogGivesTheSameFiguresWheneverItIsRead) {
  for (const Duration when : {0h, 1000h}) {
    const LiveRun run(nullptr);
    run.at(when).feed(kTrainingRun);
    EXPECT_EQ(as_json(run.at(when).finish()), as_json(training(kTrainingRun)));
  }
}

TEST(Training, StepsOffTheLogIntervalAreDropped) {
  const auto profile = profile_from(replaced(kProfile, "warmupSteps: 1", "logInterval: 2"));
  EXPECT_EQ(figure(inspect("step 1 took 9000\nstep 2 took 500\n", {profile}).observation, kStepTime), 0.5);
}

TEST(Training, ALossThatIsNotANumberIsWrongData) {
  EXPECT_EQ(outcome(replaced(kTrainingRun, "9.0E+00", "NAN")), "failed wrong-data");
  EXPECT_EQ(outcome(replaced(kTrainingRun, "lm loss: 9.0E+00", "number of nan iterations:   1")),
            "failed wrong-data");
  EXPECT_EQ(outcome(kTrainingRun + "best val_loss=nan, best loss: inf\n"), "passed");
  EXPECT_EQ(inspect("step 1 loss=nan\n", {profile_from(kProfile)}).verdict, LogVerdict::kFailed);
}

TEST(Training, MegatronShowsABadLossOnlyInTheGradient) {
  const std::string diverged = read_file(source_path("tests/logs/h100/megatron-diverged.log"));
  EXPECT_EQ(outcome(diverged), "failed wrong-data");
  EXPECT_THAT(inspect(diverged).reason, HasSubstr("the gradient is not a number at step 3"));
  EXPECT_EQ(outcome(read_file(source_path("tests/logs/h100/megatron.log"))), "passed");
  for (const std::string norm : {"inf", "-inf", "-nan"}) {
    EXPECT_EQ(outcome(replaced(kTrainingRun, "lm loss: 9.0E+00", "loss scale: 1.0 | grad norm: " + norm)),
              "failed wrong-data");
  }
  // fp16 skips the steps that overflow.
  EXPECT_EQ(outcome(replaced(kTrainingRun, "lm loss: 9.0E+00", "loss scale: 65536.0 | grad norm: nan")),
            "passed");
}

TEST(Training, ALogThatStopsEarlyIsNoPass) {
  const std::string early = replaced(kTrainingRun, "/ 30", "/ 90");
  EXPECT_THAT(inspect(early).reason, HasSubstr("cut off at step 30 of 90"));
  EXPECT_EQ(outcome(kTrainingRun + "[ERROR] [launch.py] exits with return code = 1\n"), "could-not-test");
  EXPECT_EQ(outcome(early + "torch.OutOfMemoryError: CUDA out of memory.\n"), "could-not-test configuration");
  EXPECT_EQ(outcome(early + "RuntimeError: CUDA error: uncorrectable ECC error encountered\n"), "failed gpu");
  EXPECT_THAT(inspect("step 7/ 50\n", {profile_from(kProfile)}).reason, HasSubstr("cut off at step 7 of 50"));
  EXPECT_FALSE(training("bash: torchrun: command not found\n").started);
  EXPECT_TRUE(training("loading data\n").started);
}

TEST(LogProfile, FaultsAreRefusedWithTheirLine) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"warmupSteps", "warmupStepz", "p:5: spec: unknown field 'warmupStepz'; did you mean 'warmupSteps'"},
      {"warmupSteps: 1", "warmupSteps: -1", "p:5: spec.warmupSteps: must be at least 0"},
      {"'hello'", "'(?<=x)'", "p:7: not a valid RE2 expression"},
      {"<iteration>", "<iter>", "p:9: trainingStep needs a group (?P<iteration>"},
      {"00 step 1", "00 stop 1", "p:10: the example of trainingStep does not match"},
      {"15:04:05", "HH:mm:ss", "p:10: the example's timestamp '08:00:00' does not fit"},
      {"stepTiming: ms", "stepTiming: min",
       "p:11: spec.patterns.trainingStep.units.stepTiming: unknown value 'min'"},
      {"stepTiming: ms", "steptiming: ms", "p:11: unknown field 'steptiming' in units"},
      {"  timestamp: {layout: \"15:04:05\"}\n", "", "p:3: spec: 'timestamp' is required"},
  };
  for (const auto& wrong : cases)
    EXPECT_THAT(refusal([&] { profile_from(replaced(kProfile, wrong[0], wrong[1])); }), HasSubstr(wrong[2]));
  EXPECT_THAT(refusal([] { open_log_profile("megatron-trainig"); }),
              HasSubstr("did you mean 'megatron-training'"));
}

TEST(LogProfile, ABandwidthPatternGivesTheFiguresButHidesNoWrongData) {
  const auto profile = profile_from(R"(kind: LogProfile
metadata: {name: in-place}
spec:
  timestamp: {layout: "2006"}
  patterns:
    bandwidthResult: {regex: '^ *(?P<size>\d+) .* (?P<algBW>\S+) +(?P<busBW>\S+) +\d+$'}
)");
  EXPECT_EQ(figure(inspect(kCleanRun, {profile}).observation, kBusBandwidth), 99);
  EXPECT_EQ(inspect(replaced(kCleanRun, "99.00  0", "99.00  5"), {profile}).verdict, LogVerdict::kFailed);
  EXPECT_EQ(inspect("8 other 1.0 2.0 0\n", {profile}).verdict, LogVerdict::kPassed);
  EXPECT_EQ(figure(inspect(kCleanRun, {open_log_profile("nccl-loopback")}).observation, kBusBandwidth), 60);
}

TEST(TimeLayout, ReadsGoLayouts) {
  constexpr double kMoment = 1772373845;  // 2026-03-01 14:04:05 UTC
  const std::vector<std::tuple<std::string, std::string, std::optional<double>>> cases = {
      {"2006-01-02 15:04:05.999999", "2026-03-01 14:04:05", kMoment},
      {"2006-01-02 15:04:05", "2026-03-01 14:04:05,25", kMoment + 0.25},
      {"2006-01-02T15:04:05.999999999Z", "2026-03-01T07:04:05.5-07:00", kMoment + 0.5},
      {"2006-01-02T15:04:05.000Z07:00", "2026-03-01T14:04:05.000Z", kMoment},
      {"Mon Jan _2 15:04:05 MST 2006", "Sun Mar  1 14:04:05 UTC 2026", kMoment},
      {"1/2/06 3:04:05 PM -0700", "3/1/26 3:04:05 PM +0100", kMoment},
      {"2006 002 15:04:05", "2026 060 14:04:05", kMoment},
      {"20060102-150405.000", "20260301-140405.250", kMoment + 0.25},
      {"2006-01-02", "2026-02-30", std::nullopt},
      {"2006-01-02", "2026-02-03 more", std::nullopt},
  };
  for (const auto& [layout, text, expected] : cases) EXPECT_EQ(parse_time(layout, text), expected) << text;
}

}  // namespace
}  // namespace muster::test
