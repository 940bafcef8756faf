#include "model/manifest/certification.h"
#include "model/manifest/common_schemas.h"
#include "model/manifest/workload_run.h"
#include "operator/crd/kinds.h"

namespace muster::crd {
namespace {

using StatusFields = std::vector<Schema::Field>;

Schema any_count() { return Schema::integer(0); }
Schema any_figure() { return Schema::number(-1e18); }

Schema record_of(const Schema& each, const Strings& names) {
  StatusFields fields;
  for (const std::string& name : names) fields.push_back({name, each});
  return Schema::record(std::move(fields));
}

Schema object_reference() { return record_of(Schema::string(), {"apiGroup", "kind", "name", "namespace"}); }

Schema::Field measurements_field() {
  return {"measurements",
          Schema::list(Schema::record({{"metric", Schema::string()},
                                       {"gpuModel", Schema::string()},
                                       {"worst", any_figure()},
                                       {"median", any_figure()},
                                       {"best", any_figure()},
                                       {"threshold", Schema::string()},
                                       {"missed", any_count()}})),
          "Each metric, over the jobs whose workload succeeded"};
}

StatusFields joined(StatusFields first, StatusFields second) {
  for (Schema::Field& field : second) first.push_back(std::move(field));
  return first;
}

/// What all four kinds have, and `own`.
StatusFields progress_fields(StatusFields own) {
  return joined(
      std::move(own),
      {{"phase", Schema::string(), "Scheduled, Pending, Running, Blocked, Passed, Failed or CouldNotTest"},
       {"result", Schema::string(), "passed, failed or could-not-test, once it has ended"},
       {"summary", Schema::string(), "How it is going, or its verdict, in one sentence"},
       {"startTime", Schema::string()},
       {"completionTime", Schema::string()}});
}

/// What a whole run and one of its categories have, and `own`.
StatusFields verdict_fields(StatusFields own) {
  const Schema finding = Schema::record({{"kind", Schema::string()},
                                         {"name", Schema::string()},
                                         {"reason", Schema::string()},
                                         {"confidence", any_figure()},
                                         {"convicted", Schema::boolean()},
                                         {"device", Schema::string()},
                                         {"message", Schema::string()},
                                         {"category", Schema::string()}});
  own = joined(std::move(own),
               {{"nodes", record_of(any_count(), {"targeted", "passed", "failed", "untested"})},
                {"jobs", record_of(any_count(),
                                   {"planned", "running", "blocked", "passed", "failed", "couldNotTest"})},
                {"rounds", any_count()},
                {"findings", Schema::list(finding),
                 "The parts at fault, the surest first; muster report has them all"},
                {"omittedFindings", any_count()},
                {"untested", Schema::list(record_of(Schema::string(), {"nodes", "reason", "message"})),
                 "The nodes that were neither proven nor found at fault, by reason"},
                {"warnings", Schema::list(Schema::string()), "Doubts and hints, which change no verdict"}});
  return progress_fields(std::move(own));
}

std::vector<Column> verdict_columns(std::vector<Column> first) {
  first.insert(first.end(), {{"Phase", ".status.phase"},
                             {"Nodes", ".status.nodes.targeted", "integer"},
                             {"Passed", ".status.nodes.passed", "integer"},
                             {"Failed", ".status.nodes.failed", "integer"},
                             {"Untested", ".status.nodes.untested", "integer"},
                             {"Rounds", ".status.rounds", "integer", true},
                             {"Summary", ".status.summary", "string", true}});
  return first;
}

}  // namespace

Definition certification() {
  const Schema category =
      Schema::record({{"domain", Schema::string()},
                      {"variant", Schema::string()},
                      {"status", Schema::string(), "Pending, InProgress, Succeeded or Failed"},
                      {"result", Schema::string()},
                      {"workflowRef", object_reference()},
                      {"succeededNodesRef", object_reference()},
                      {"failedNodesRef", object_reference()},
                      measurements_field()});
  std::vector<Column> columns = verdict_columns({});
  columns.insert(columns.end(), {{"Next", ".status.schedule.nextTime", "string", true},
                                 {"Last", ".status.schedule.lastResult", "string", true}});
  return {.kind = "Certification",
          .plural = "certifications",
          .description = "Runs categories of tests on some nodes, and says which part is at fault.",
          .short_names = {"mcert"},
          .spec = certification_schema().find("spec")->schema,
          .status = verdict_fields(
              {{"categoryStatuses", Schema::list(category)},
               {"nextSteps", Schema::list(Schema::string())},
               {"schedule", record_of(Schema::string(), {"lastTime", "nextTime", "lastRun", "lastResult"}),
                "Of one that has a schedule"}}),
          .columns = std::move(columns)};
}

Definition workload_run() {
  return {.kind = "WorkloadRun",
          .plural = "workloadruns",
          .description = "Runs a torch, mpi or exec workload on groups of nodes, and judges it.",
          .short_names = {"mrun"},
          .spec = workload_run_schema().find("spec")->schema,
          .status = verdict_fields({{"workflowRef", object_reference()},
                                    {"detectedPlatform", Schema::string()},
                                    {"detectedGPUArchitecture", Schema::string()},
                                    {"resolvedGpusPerNode", any_count()},
                                    {"nextSteps", Schema::list(Schema::string())},
                                    measurements_field()}),
          .columns = verdict_columns({})};
}

Definition workflow() {
  return {.kind = "Workflow",
          .plural = "workflows",
          .description = "One category of a Certification or WorkloadRun. The operator creates it.",
          .short_names = {"mflow"},
          .spec = Schema::record({required_field("category", nonempty_string()),
                                  {"testScale", Schema::one_of(all_names<Scale>())}}),
          .status = verdict_fields({measurements_field()}),
          .columns = verdict_columns({{"Category", ".spec.category"}, {"Scale", ".spec.testScale"}})};
}

Definition job() {
  return {
      .kind = "Job",
      .plural = "jobs",
      .description = "A Workflow's workload, once, on one group of nodes. The operator creates it.",
      .short_names = {"mjob"},
      .spec = Schema::record({required_field("nodes", nonempty_string(), "As a host list, cut short if long"),
                              {"nodeCount", Schema::integer(1)},
                              {"round", Schema::integer(1)},
                              {"purpose", Schema::string(), "Why a diagnosis runs it"}}),
      .status = progress_fields(
          {{"workloadRef", object_reference(), "The batch Job of its latest attempt, while that runs"},
           {"restartCount", any_count()},
           {"failedNodes", Schema::list(record_of(Schema::string(), {"name", "device", "message"})),
            "The nodes that its evidence singles out"},
           {"failureLog", record_of(Schema::string(), {"tail"})},
           measurements_field()}),
      .columns = {{"Phase", ".status.phase"},
                  {"Round", ".spec.round", "integer"},
                  {"Nodes", ".spec.nodes"},
                  {"Summary", ".status.summary", "string", true}}};
}

}  // namespace muster::crd
