#include "operator/gate/enrolment.h"

#include <gmock/gmock.h>

#include "formats/doc/parse.h"
#include "operator/gate/gang.h"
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

std::string gang_of(const Doc& pod) { return pod["metadata"]["labels"]["muster.dev/gang"].text(); }
std::string size_of(const Doc& pod) { return pod["metadata"]["annotations"]["muster.dev/gang-size"].text(); }

std::string owned_pod(const std::string& owner, const std::string& annotations = "") {
  return "labels: {muster.dev/placement: enabled}, annotations: {" + annotations +
         "}, ownerReferences: [{name: train, controller: true, uid: a, apiVersion: " + owner + "}]";
}

std::string pod_of_job_set(const std::string& role) {
  return "labels: {muster.dev/placement: enabled, jobset.sigs.k8s.io/jobset-name: train, "
         "jobset.sigs.k8s.io/replicatedjob-name: " +
         role + "}";
}

/// A loader that does not opt in, a driver, and two Jobs of three workers.
std::string job_set(const std::string& of_set = "", const std::string& of_workers = "") {
  const std::string pods = "template: {metadata: {labels: {muster.dev/placement: enabled}}}";
  return "{" + of_set + "replicatedJobs: [{name: loader}, {name: driver, template: {spec: {" + pods +
         "}}}, {" + of_workers + "name: worker, replicas: 2, template: {spec: {parallelism: 3, " + pods +
         "}}}]}";
}

TEST(Enrolment, GatesThePodsOfAPlainJobTogether) {
  const std::string job = "batch/v1, kind: Job";
  const Doc pod = enrolled("name: a, " + owned_pod(job), "{parallelism: 3}");
  EXPECT_EQ(size_of(pod), "3");
  EXPECT_EQ(gang_of(enrolled("name: b, " + owned_pod(job), "{parallelism: 3}")), gang_of(pod));
  EXPECT_EQ(size_of(enrolled(owned_pod(job, "muster.dev/independent: 'true'"), "{parallelism: 3}")), "1");
  EXPECT_THAT(test::refusal([&] {
                enrolled(owned_pod(job, "muster.dev/pack-required: rack"),
                         "{parallelism: 3, completions: 9}");
              }),
              testing::HasSubstr("take turns"));
}

// Or preflight, whose webhook saw each pod alone, would have each wait for the others.
TEST(Enrolment, MakesNoWorldOfRanksOfPodsThatOnlyGoTogether) {
  const auto no_objects = [](const ObjectAddress&) { return Doc(); };
  EXPECT_TRUE(
      membership_of(enrolled(owned_pod("batch/v1, kind: Job"), "{parallelism: 3}"), no_objects).alone());
  const Doc named = enrolled(
      "labels: {muster.dev/placement: enabled, muster.dev/gang: a}, "
      "annotations: {muster.dev/gang-size: '3'}");
  EXPECT_EQ(membership_of(named, no_objects).size, 3);
}

TEST(Enrolment, GatesPodsThatStateTheirNumberByTheirController) {
  const std::string pod = owned_pod("apps/v1, kind: ReplicaSet", "muster.dev/gang-size: '2'");
  EXPECT_EQ(gang_of(enrolled("name: a, " + pod)), gang_of(enrolled("name: b, " + pod)));
  EXPECT_THAT(test::refusal([] {
                enrolled("labels: {muster.dev/placement: enabled}, annotations: {muster.dev/gang-size: '2'}");
              }),
              testing::HasSubstr("needs the label muster.dev/gang"));
}

TEST(Enrolment, GatesTheRolesOfAJobSetAsOneGang) {
  const Doc driver = enrolled(pod_of_job_set("driver"), job_set());
  EXPECT_EQ(size_of(driver), "7");
  EXPECT_EQ(gang_of(enrolled(pod_of_job_set("worker"), job_set("", "dependsOn: [{name: loader}], "))),
            gang_of(driver));
}

TEST(Enrolment, LeavesARoleThatStatesItsSizeOrIsIndependentOutOfItsJobSetsGang) {
  const std::string whole = gang_of(enrolled(pod_of_job_set("driver"), job_set()));
  const std::string worker =
      pod_of_job_set("worker") +
      ", ownerReferences: [{apiVersion: batch/v1, kind: Job, name: w, uid: a, controller: true}]";
  EXPECT_NE(gang_of(enrolled(worker + ", annotations: {muster.dev/gang-size: '3'}", job_set())), whole);
  EXPECT_EQ(size_of(enrolled(worker + ", annotations: {muster.dev/independent: 'true'}", job_set())), "1");
}

TEST(Enrolment, RefusesAJobSetThatHoldsPodsBackUntilOthersRun) {
  const auto refusal = [](const std::string& set, const std::string& more = "") {
    return test::refusal([&] { enrolled(pod_of_job_set("driver") + more, set); });
  };
  EXPECT_THAT(refusal(job_set("startupPolicy: {startupPolicyOrder: InOrder}, ")),
              testing::HasSubstr("starts 'worker' only after 'driver' (InOrder)"));
  EXPECT_THAT(refusal(job_set("", "dependsOn: [{name: driver}], ")), testing::HasSubstr("(dependsOn)"));
  EXPECT_THAT(refusal(job_set(), ", annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}"),
              testing::HasSubstr("use muster.dev/pack-groups"));
}

TEST(Enrolment, GatesThePodsOfOneJobAsOneGang) {
  const Doc first = enrolled(pod_of_job("a", 0));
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
