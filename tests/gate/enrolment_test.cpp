#include "gate/enrolment.h"

#include <gmock/gmock.h>

#include "doc/parse.h"
#include "gate/gang.h"
#include "support/refusal.h"

namespace muster::gate {
namespace {

Doc enrolled(const std::string& metadata,
             const std::string& job_spec = "{completionMode: Indexed, completions: 4, parallelism: 4}") {
  Doc pod = parse_yaml("metadata: {" + metadata + "}\nspec: {containers: [{name: main}]}", "pod")[0];
  const auto lookup = [&](const ObjectAddress&) { return parse_yaml("spec: " + job_spec, "job")[0]; };
  enrol(pod, "request", lookup);
  Doc again = pod;
  enrol(again, "another request", lookup);
  EXPECT_EQ(again, pod);
  return pod;
}

std::string pod_of_job(const std::string& uid, int index) {
  return "labels: {muster.dev/placement: enabled}, annotations: {batch.kubernetes.io/job-completion-index: "
         "'" +
         std::to_string(index) +
         "'}, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, controller: true, uid: " +
         uid + "}]";
}

TEST(Enrolment, GatesThePodsOfOneJobAsOneGang) {
  const Doc first = enrolled(pod_of_job("a", 0));
  const auto gang_of = [](const Doc& pod) { return pod["metadata"]["labels"]["muster.dev/gang"].text(); };
  EXPECT_TRUE(is_gated(first));
  EXPECT_THAT(gang_of(first), testing::StartsWith("train-"));
  EXPECT_EQ(first["metadata"]["annotations"]["muster.dev/gang-size"], Doc("4"));
  EXPECT_EQ(gang_of(enrolled(pod_of_job("a", 3))), gang_of(first));
  EXPECT_NE(gang_of(enrolled(pod_of_job("b", 0))), gang_of(first));
}

TEST(Enrolment, LeavesOtherPodsAloneAndRefusesAGangWithoutASize) {
  EXPECT_FALSE(is_gated(enrolled("labels: {muster.dev/gang: g}")));
  EXPECT_THAT(test::refusal([] { enrolled("labels: {muster.dev/placement: enabled, muster.dev/gang: g}"); }),
              testing::HasSubstr("needs the annotation muster.dev/gang-size"));
}

}  // namespace
}  // namespace muster::gate
