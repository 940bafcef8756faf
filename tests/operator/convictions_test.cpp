#include "handoff/convictions.h"

#include <gmock/gmock.h>

#include "plan/baseline.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::Field;

/// An ended run of one cohort.
muster::Run run_on(const Strings& nodes, Scale scale = Scale::kFullScale,
                   const std::string& category = "a/b") {
  muster::Run run{.cluster = Cluster({{.name = "n1"}}),
                  .workflows = {{.spec = {.category = category, .scale = scale}}},
                  .status = {.ended = Time()}};
  run.workflows[0].spec.cohorts.emplace_back().domains.push_back({.nodes = nodes});
  return run;
}

bool clears_n1(const muster::Run& run, Reason reason, const std::string& category = "a/b") {
  const Standing standing{.outcome = Outcome::kPassed, .passed = nodes_of(run)};
  return acquitted(run, {standing, {{.standing = standing}}}, "n1", category, reason);
}

std::string category_charged(const muster::Run& run, const Finding& finding) {
  return convictions(run, {.workflows = {{.conclusion = {.findings = {finding}}}}}).at(0).category;
}

TEST(Convictions, ANodeIsHeldOnceForEachCategoryThatItFails) {
  const muster::Run run{
      .cluster = Cluster({{.name = "n1"}}),
      .workflows = {
          {.spec = {.category = "a/b"}}, {.spec = {.category = "a/c"}}, {.spec = {.category = "a/c"}}}};
  Verdict verdict;
  verdict.workflows.resize(3, {.conclusion = {.findings = {{.name = "n1", .reason = Reason::kSlow}}}});
  EXPECT_THAT(convictions(run, verdict),
              ElementsAre(Field(&Conviction::category, "a/b"), Field(&Conviction::category, "a/c")));
}

TEST(Convictions, ANodeThatWasLeftAloneIsClearedOnlyOfItsOwnDevices) {
  EXPECT_FALSE(clears_n1(run_on({"n1"}, Scale::kDiagnose), Reason::kSlow));
  EXPECT_FALSE(clears_n1(run_on({"n1", "n2"}, Scale::kDiagnose), Reason::kSlow));
  EXPECT_TRUE(clears_n1(run_on({"n1", "n2", "n3"}, Scale::kDiagnose), Reason::kSlow));
  for (const Reason reason : {Reason::kWrongData, Reason::kJobTimedOut, Reason::kWrongGpuModel}) {
    EXPECT_FALSE(clears_n1(run_on({"n1"}), reason));
    EXPECT_TRUE(clears_n1(run_on({"n1", "n2"}), reason));
  }
  EXPECT_TRUE(clears_n1(run_on({"n1"}, Scale::kIntraNode), Reason::kWrongData));
  EXPECT_TRUE(clears_n1(run_on({"n1"}), Reason::kGpuMissing));
}

TEST(Convictions, ABaselineClearsAsAThresholdDoes) {
  muster::Run run = run_on({"n1", "n2"});
  EXPECT_FALSE(clears_n1(run, Reason::kValidationFailed));
  set_baseline(run.workflows[0].spec.cohorts[0], {.references = {{.metric = "gemmTFLOPs", .value = 700}}});
  EXPECT_TRUE(clears_n1(run, Reason::kValidationFailed));
}

TEST(Convictions, WhatTheFabricSaidStandsUntilItIsAskedAgain) {
  muster::Run asking = run_on({"n1", "n2"});
  asking.header.backend_config.set(kFabricKey, Doc::object());
  const std::string category = category_charged(asking, {.name = "n1", .reason = Reason::kDeviceFault});
  EXPECT_FALSE(clears_n1(run_on({"n1", "n2"}), Reason::kDeviceFault, category));
  EXPECT_TRUE(clears_n1(asking, Reason::kDeviceFault, category));
  EXPECT_EQ(category_charged(asking, {.name = "n1", .reason = Reason::kDeviceFault, .jobs = {"j"}}), "a/b");
}

TEST(Convictions, OnlyTheSameWorkloadRunClearsANode) {
  muster::Run run = run_on({"n1", "n2"}, Scale::kFullScale, "workload/run");
  run.header.name = "train";
  const std::string category = category_charged(run, {.name = "n1"});
  EXPECT_TRUE(clears_n1(run, Reason::kWorkloadFailed, category));
  run.header.name = "hello";
  EXPECT_FALSE(clears_n1(run, Reason::kWorkloadFailed, category));
  EXPECT_TRUE(clears_n1(run, Reason::kWorkloadFailed, "workload/run"));
}

}  // namespace
}  // namespace muster
