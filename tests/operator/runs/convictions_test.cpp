#include "run/history/convictions.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "model/cluster/labels.h"
#include "run/plan/baseline.h"
#include "run/plan/retest/retest.h"

namespace muster {
namespace {

using history::convictions_of;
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

/// Of a conviction whose test was not kept.
bool clears_n1(const muster::Run& run, Reason reason, const std::string& category = "a/b",
               size_t cluster_size = 16) {
  const Standing standing{.outcome = Outcome::kPassed, .passed = nodes_of(run)};
  const Verdict verdict{standing, {{.standing = standing}}};
  return history::Acquittals(run, verdict, cluster_size)
      .clears({.name = "n1", .reason = reason, .category = category});
}

std::string category_charged(const muster::Run& run, const Finding& finding) {
  return convictions_of(run, {.workflows = {{.conclusion = {.findings = {finding}}}}}).at(0).category;
}

TEST(Convictions, ANodeIsHeldOnceForEachCategoryThatItFails) {
  const muster::Run run{
      .cluster = Cluster({{.name = "n1"}}),
      .workflows = {
          {.spec = {.category = "a/b"}}, {.spec = {.category = "a/c"}}, {.spec = {.category = "a/c"}}}};
  Verdict verdict;
  verdict.workflows.resize(3, {.conclusion = {.findings = {{.name = "n1", .reason = Reason::kSlow}}}});
  EXPECT_THAT(convictions_of(run, verdict),
              ElementsAre(Field(&Conviction::category, "a/b"), Field(&Conviction::category, "a/c")));
}

TEST(Convictions, WrongDataAndDeadNodesGoBeforeSlowOnes) {
  muster::Run run = run_on({"n1"});
  run.cluster = Cluster({{.name = "n1"}, {.name = "n2"}, {.name = "n3"}, {.name = "n4"}});
  const std::vector<Finding> findings = {{.name = "n1", .reason = Reason::kSlow, .confidence = 0.995},
                                         {.name = "n2", .reason = Reason::kValidationFailed},
                                         {.name = "n3", .reason = Reason::kJobTimedOut, .confidence = 0.99},
                                         {.name = "n4", .reason = Reason::kWrongData, .confidence = 0.99}};
  Strings order;
  for (const Conviction& one : convictions_of(run, {.workflows = {{.conclusion = {.findings = findings}}}}))
    order.push_back(one.name);
  EXPECT_THAT(order, ElementsAre("n4", "n3", "n2", "n1"));
}

TEST(Convictions, ANodeThatWasLeftAloneIsClearedOnlyOfItsOwnDevices) {
  EXPECT_FALSE(clears_n1(run_on({"n1"}, Scale::kDiagnose), Reason::kSlow));
  EXPECT_FALSE(clears_n1(run_on({"n1", "n2"}, Scale::kDiagnose), Reason::kSlow));
  EXPECT_TRUE(clears_n1(run_on({"n1", "n2", "n3"}, Scale::kDiagnose), Reason::kSlow));
  for (const Reason reason : {Reason::kWrongData, Reason::kJobTimedOut}) {
    EXPECT_FALSE(clears_n1(run_on({"n1"}), reason));
    EXPECT_TRUE(clears_n1(run_on({"n1", "n2"}), reason));
  }
  EXPECT_TRUE(clears_n1(run_on({"n1"}, Scale::kIntraNode), Reason::kWrongData));
  EXPECT_TRUE(clears_n1(run_on({"n1"}), Reason::kGpuMissing));
}

TEST(Convictions, ATestThatCannotBeRunIsRefused) {
  const muster::Run run = run_on({"n1", "n2"});
  const auto plan = [&](ConvictingTest test) {
    return retest::make_retest({.name = "n1", .test = std::move(test)}, run.workflows[0].spec, run.cluster);
  };
  EXPECT_THAT(retest::nodes_used_by(plan({.groups = {{"n1", "n2"}}}).cohorts[0]), ElementsAre("n1", "n2"));
  EXPECT_THAT(plan({.groups = {{"n1", "n9"}}}).before_launch.untested,
              ElementsAre(Field(&Untested::message, "the test needs n9, or sound nodes on the same path")));
  EXPECT_THROW(plan({}), InvalidInput);
  EXPECT_THROW(plan({.groups = {{"n1"}, {"n1"}}}), InvalidInput);
  EXPECT_THROW(plan({.groups = {{"n1"}}, .probe_test = "agent"}), InvalidInput);
  EXPECT_THROW(plan({.groups = {{"n1"}}, .levels = {{.threshold = "value >"}}}), InvalidInput);
}

TEST(Convictions, ALocalRunClearsNoNode) {
  muster::Run run = run_on({"n1", "n2"});
  run.header.backend = "local";
  EXPECT_FALSE(clears_n1(run, Reason::kWrongData));
}

TEST(Convictions, ATinyClusterNeedsNoMoreNodesThanItHas) {
  EXPECT_TRUE(clears_n1(run_on({"n1", "n2"}, Scale::kDiagnose), Reason::kSlow, "a/b", 2));
  EXPECT_TRUE(clears_n1(run_on({"n1"}), Reason::kWrongData, "a/b", 1));
}

TEST(Convictions, ANodeIsNotClearedByItsOwnMedian) {
  const auto clears = [](const Strings& nodes, const std::string& threshold) {
    muster::Run run = run_on(nodes, Scale::kIntraNode);
    run.workflows[0].spec.cohorts[0].thresholds["gemmTFLOPs"] = threshold;
    return clears_n1(run, Reason::kValidationFailed);
  };
  EXPECT_FALSE(clears({"n1"}, "value > 0.9 * median"));
  EXPECT_TRUE(clears({"n1", "n2", "n3"}, "value > 0.9 * median"));
  EXPECT_TRUE(clears({"n1"}, "value > 600"));
}

TEST(Convictions, AWrongModelIsClearedOnlyByARunThatExpectsOne) {
  muster::Run run = run_on({"n1"});
  run.workflows[0].spec.cohorts[0].gpu_model = "H100";
  EXPECT_FALSE(clears_n1(run, Reason::kWrongGpuModel));
  run.workflows[0].spec.expected_model = "h100";
  EXPECT_TRUE(clears_n1(run, Reason::kWrongGpuModel));
}

TEST(Convictions, ABaselineClearsAsAThresholdDoes) {
  muster::Run run = run_on({"n1", "n2"});
  EXPECT_FALSE(clears_n1(run, Reason::kValidationFailed));
  run.workflows[0].spec.cohorts[0].baseline = {.references = {{.metric = "gemmTFLOPs", .value = 700}}};
  EXPECT_TRUE(clears_n1(run, Reason::kValidationFailed));
}

TEST(Convictions, WhatTheFabricSaidStandsUntilItIsAskedAgain) {
  muster::Run asking = run_on({"n1", "n2"});
  asking.header.backend_config.set(kFabricKey, Doc::object());
  const std::string category = category_charged(asking, {.name = "n1", .reason = Reason::kDeviceFault});
  EXPECT_FALSE(clears_n1(run_on({"n1", "n2"}), Reason::kDeviceFault, category));
  EXPECT_FALSE(clears_n1(asking, Reason::kDeviceFault, category)) << "the controller does not know the node";
  asking.cluster.find("n1")->labels[kFabricHealthLabel] = kFabricChecked;
  EXPECT_TRUE(clears_n1(asking, Reason::kDeviceFault, category));
  EXPECT_EQ(category_charged(asking, {.name = "n1", .reason = Reason::kDeviceFault, .jobs = {"j"}}), "a/b");
}

TEST(Convictions, OnlyTheSameWorkloadRunClearsANode) {
  muster::Run run = run_on({"n1", "n2"}, Scale::kFullScale, "workload/run");
  run.header.name = "train,2";
  const std::string category = category_charged(run, {.name = "n1"});
  EXPECT_EQ(category, "workload/run train;2");
  EXPECT_TRUE(clears_n1(run, Reason::kWorkloadFailed, category));
  run.header.name = "hello";
  EXPECT_FALSE(clears_n1(run, Reason::kWorkloadFailed, category));
  EXPECT_TRUE(clears_n1(run, Reason::kWorkloadFailed, "workload/run"));
}

}  // namespace
}  // namespace muster
