// What goes into the run kinds, and what they show.

#include "operator/crd/kinds.h"
#include "operator/runs/planned.h"
#include "operator/runs/status.h"
#include "operator/runs/submission.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

Strings true_conditions(const runs::ResourceStatus& status) {
  Strings types;
  for (const kube::Condition& condition : status.conditions) {
    if (condition.status) types.push_back(condition.type + " " + condition.reason);
  }
  return types;
}

kubernetes::RunScope site_of_a(const char* kind) {
  kubernetes::RunScope site = team_site();
  site.owner.set("kind", kind);
  return site;
}

/// A run in which every node has a job to itself, which ended as `end` says.
Run ended_as(int nodes, const JobResult& end) {
  Run run = planned("testScale: intra-node, categories: [{domain: communication, variant: nccl-all-reduce}]",
                    gpu_nodes(nodes));
  Workflow& workflow = run.workflows[0];
  workflow.conclusion.emplace();
  for (Job& job : workflow.jobs) {
    job.result = end;
    const std::string& node = job.trial.nodes[0];
    if (job.failed())
      workflow.conclusion->findings.push_back({.name = node, .reason = end.reason, .message = end.message});
    if (!job.failed() && !job.passed())
      workflow.conclusion->untested.push_back({node, end.reason, end.message});
    if (!job.passed()) workflow.conclusion->warnings.push_back(node + " " + end.message.substr(0, 20));
  }
  run.status.ended = Time();
  return run;
}

runs::ResourceStatus last_status(const Run& run, const char* kind = "Certification") {
  const Report report = make_report(run, false, {});
  return runs::run_status(site_of_a(kind), run, report.verdict, &report);
}

TEST(Statuses, TheThreeEndsAreNeverConfusedAndTheFaultsStandApart) {
  EXPECT_THAT(true_conditions(last_status(ended_as(2, {Outcome::kPassed, Reason::kPassed}))),
              ElementsAre("Succeeded AllWorkflowsSucceeded"));
  EXPECT_THAT(true_conditions(last_status(ended_as(2, {Outcome::kCouldNotTest, Reason::kLaunchFailed}))),
              ElementsAre("Failed CouldNotTest"));
  EXPECT_THAT(true_conditions(last_status(ended_as(2, {Outcome::kFailed, Reason::kWorkloadFailed}))),
              ElementsAre("Failed WorkflowFailed"));
  EXPECT_THAT(true_conditions(last_status(ended_as(2, {Outcome::kFailed, Reason::kValidationFailed}))),
              ElementsAre("Failed WorkflowFailed", "ValidationFailed ThresholdViolated"));
  EXPECT_THAT(true_conditions(last_status(ended_as(2, {Outcome::kFailed, Reason::kDeviceFault}))),
              ElementsAre("Failed WorkflowFailed", "HardwareFailed HardwareFailureDetected"));
}

TEST(Statuses, StaySmallWhenFiveThousandNodesFailAndHaveOnlyFieldsThatTheServerKeeps) {
  const muster::Run run = ended_as(5000, {.outcome = Outcome::kFailed,
                                          .reason = Reason::kDeviceFault,
                                          .message = std::string(3000, 'x'),
                                          .culprits = {{"n1", "gpu0", "hot"}},
                                          .log_tail = "last words"});
  const Report report = make_report(run, false, {});
  const Workflow& workflow = run.workflows[0];
  const std::vector<std::pair<crd::Definition, runs::ResourceStatus>> statuses = {
      {crd::certification(), runs::run_status(site_of_a("Certification"), run, report.verdict, &report)},
      {crd::workload_run(), runs::run_status(site_of_a("WorkloadRun"), run, report.verdict, &report)},
      {crd::workflow(), runs::workflow_status(run, 0, report.verdict, true)},
      {crd::job(), runs::job_status(team_site(), workflow, workflow.jobs[0], true)}};
  for (const auto& [definition, status] : statuses) {
    EXPECT_LT(to_json(status.fields).size(), 100'000U) << definition.kind;
    EXPECT_NO_THROW(validate(status.fields, Schema::record(definition.status), definition.kind));
  }
  EXPECT_EQ(statuses[0].second.fields["nodes"]["failed"].integer(), 5000);
  EXPECT_EQ(statuses[0].second.fields["omittedFindings"].integer(), 4950);
}

TEST(Submitting, ACertificationCarriesItsFlagsAndTheTypesThatTheServerTakes) {
  Certification certification = read_manifest(R"(
metadata: {name: c, namespace: team, labels: {rack: 7}}
spec:
  target: {nodeSelector: {gpu: true}}
  image:
  categories: [{domain: a, variant: b, options: {maxBytes: 1024, env: [{name: N, value: 007}]}}])",
                                              "test");
  certification.override_option("repeatCount", 3, "--repeat-count");
  certification.target.node_names = {"n1"};
  certification.deadline = std::chrono::hours(2);
  const Doc resource = runs::resource_for(certification);
  EXPECT_EQ(resource["metadata"], yaml("{name: c, namespace: team, labels: {rack: '7'}}"));
  EXPECT_EQ(resource["spec"],
            yaml(R"({target: {nodeSelector: {gpu: 'true'}, nodeNames: [n1]}, repeatCount: 3, deadline: 2h,
      categories: [{domain: a, variant: b, options: {maxBytes: '1024', env: [{name: N, value: '007'}]}}]})"));
}

TEST(Submitting, AWorkloadRunsFlagsGoToItsOwnFieldsOrAreRefused) {
  Certification run = read_manifest(R"(
spec: {numNodes: 1, framework: {exec: {command: [x]}}, config: {configMapRef: {name: files}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {a: b}})",
                                    "test");
  run.override_option("repeatCount", 3, "--repeat-count");
  run.override_option("nodesPerJob", 2, "--nodes-per-job");
  run.override_option("env", yaml("[{name: A, value: b}]"), "--env");
  EXPECT_EQ(runs::resource_for(run)["spec"], yaml(R"({numNodes: 2, framework: {exec: {command: [x]}},
      config: {inline: {a: b}}, orchestration: {repeatCount: 3}, env: [{name: A, value: b}]})"));
  run.override_option("maxBytes", "1M", "--max-bytes");
  EXPECT_EQ(refusal([&] { runs::resource_for(run); }),
            "--max-bytes: a WorkloadRun has no field for maxBytes");
}

}  // namespace
}  // namespace muster::test
