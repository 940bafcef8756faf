// What the operator refuses, bounds or gives up on.

#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

class Guards : public RunsInLab {
 protected:
  kubernetes::RunScope site_of_new(const std::string& name) {
    create("Certification", name, "categories: [{domain: a, variant: b}]");
    return kubernetes::site_of(client().get(crd::kind_of("Certification"), {ns, name}));
  }

  static muster::Run small_run() {
    return {.cluster = Cluster({{.name = "n1"}}), .workflows = {{.spec = {.cohorts = {{}}}}}};
  }
};

TEST_F(Guards, AJournalThatTheOperatorDidNotWriteIsRefused) {
  install_crds();
  runs::ObjectJournal(client(), site_of_new("foreign"), "another key", {}, {}).begin(small_run());
  const kubernetes::RunScope empty = site_of_new("empty");
  runs::ObjectJournal(client(), empty, "key", {}, {}).begin({});
  EXPECT_THROW(runs::JournalReader(empty, "key").read(client()), InvalidInput);

  // A seal holds for one run alone.
  kubernetes::RunScope site = site_of_new("copied");
  runs::ObjectJournal(client(), site, "key", {}, {}).begin(small_run());
  EXPECT_NO_THROW(runs::JournalReader(site, "key").read(client()));
  site.id = "another";
  EXPECT_THROW(runs::JournalReader(site, "key").read(client()), InvalidInput);

  start_operator();
  for (const char* name : {"foreign", "empty"}) {
    const Doc status = await_end(name, "Certification");
    EXPECT_EQ(status["holds"].text(), "Failed CouldNotTest");
    EXPECT_THAT(status["summary"].text(), HasSubstr("does not bear this operator's seal"));
  }
}

TEST_F(Guards, AHandOffThatKeepsFailingDoesNotWithholdTheVerdict) {
  install_crds();
  start_operator({"--handoff-timeout", "2s", "--probe-image", "any"});
  apply(
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: muster-convictions}, binaryData: {holds.json.gz: "
      "AAAA}}");
  apply(
      R"({apiVersion: muster.dev/v1alpha1, kind: Certification, metadata: {name: halted, annotations: {muster.dev/stop: ''}},
            spec: {categories: [{domain: communication, variant: cpu-all-reduce}]}})");
  const Doc status = await_end("halted", "Certification");
  EXPECT_THAT(to_json(status["warnings"]), HasSubstr("was not handed off in full")) << to_json(status);
}

TEST_F(Guards, ARunBeyondTheMostWaitsUntilAnotherIsHaltedByDeletingItsWorkflow) {
  install_crds();
  start_operator({"--max-runs", "1"});
  const StartLog log;
  create_workload("first", "n1", 1, log.framework("first", "sleep 9999 & wait"));
  const std::string workflow = await_phase("WorkloadRun", "first", {"Running"})["workflowRef"]["name"].text();
  create_workload("second", "n2", 1, log.framework("second"));
  EXPECT_EQ(await_phase("WorkloadRun", "second", {"Pending"})["conditions"].items().at(0)["reason"].text(),
            "Queued");
  ASSERT_TRUE(in_time([&] { return !log.starts("first").empty(); }));
  EXPECT_THAT(log.starts("second"), IsEmpty());

  kubectl({"delete", "workflows.muster.dev", workflow});
  EXPECT_THAT(leftovers("first"), IsEmpty());
  const Doc halted = await_end("first");
  EXPECT_EQ(halted["holds"].text(), "Failed CouldNotTest");
  EXPECT_THAT(halted["summary"].text(), HasSubstr(workflow + " was deleted"));
  EXPECT_EQ(await_end("second")["phase"].text(), "Passed");
}

}  // namespace
}  // namespace muster::test
