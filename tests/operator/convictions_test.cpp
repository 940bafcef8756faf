#include "handoff/convictions.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

TEST(Convictions, ANodeThatFailsTwoCategoriesIsHeldForEachAndDrainedOnce) {
  const muster::Run run{
      .cluster = Cluster({{.name = "n1"}}),
      .workflows = {
          {.spec = {.category = "a/b"}}, {.spec = {.category = "a/c"}}, {.spec = {.category = "a/c"}}}};
  Verdict verdict;
  verdict.workflows.resize(3, {.conclusion = {.findings = {{.name = "n1", .reason = Reason::kSlow}}}});
  EXPECT_THAT(convictions_by_category(run, verdict),
              testing::ElementsAre(testing::Field(&Conviction::category, "a/b"),
                                   testing::Field(&Conviction::category, "a/c")));
  EXPECT_EQ(convictions(run, verdict).size(), 1U);
}

}  // namespace
}  // namespace muster
