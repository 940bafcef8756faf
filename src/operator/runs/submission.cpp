#include "operator/runs/submission.h"

#include <fmt/core.h>

#include "base/error.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "model/manifest/workload_run.h"
#include "operator/crd/openapi.h"

namespace muster::runs {
namespace {

void set_categories(const Certification& certification, Doc& spec) {
  for (const auto& [name, setting] : certification.options) spec.set(name, setting.value);
  if (certification.max_nodes) spec.set("maxNodes", *certification.max_nodes);
  const EarlierRuns& earlier = certification.earlier;
  if (!earlier.baseline.empty()) {
    spec.set("baseline", Doc::object({{"run", earlier.baseline},
                                      {"tolerance", fmt::format("{:g}%", earlier.tolerance * 100)}}));
  }
  if (!earlier.only_failed) spec.erase("onlyFailed");
  if (earlier.priors) spec.set("priors", true);
  if (!certification.fabric.empty()) spec.set("fabric", certification.fabric);
  if (certification.counters) spec.set("counters", *certification.counters);
  Doc& categories = spec.set("categories", Doc::array());
  for (const CategoryRequest& request : certification.categories) {
    const size_t slash = request.category.find('/');
    Doc& entry = categories.push(Doc::object(
        {{"domain", request.category.substr(0, slash)}, {"variant", request.category.substr(slash + 1)}}));
    for (const auto& [name, setting] : request.options) kube::at(entry, {"options", name}) = setting.value;
  }
}

void set_workload_flags(const Certification& certification, Doc& spec) {
  const Schema& fields = workload_run_schema().find("spec")->schema;
  const CategoryRequest& request = certification.categories[0];
  if (certification.categories.size() > 1 || request.definition.is_null() || certification.max_nodes)
    throw InvalidInput("a WorkloadRun on Kubernetes takes none of --category, --duration and --max-nodes");
  if (!certification.earlier.baseline.empty() || certification.earlier.priors ||
      !certification.fabric.empty() || certification.counters)
    throw InvalidInput(
        "on Kubernetes, --baseline, --priors, --fabric and --counters are for a Certification");
  for (const auto& [name, setting] : certification.options) {
    const bool from_flag = setting.origin.starts_with("--") || setting.origin.starts_with("muster ");
    if (name == "env") {
      for (const Doc& variable : setting.value.items()) kube::at(spec, {"env"}).push(variable);
    } else if (name == "thresholds" || (from_flag && fields.find(name) != nullptr)) {
      spec.set(name, setting.value);
    } else if (!from_flag) {
      continue;
    } else if (name == "nodesPerJob") {
      spec.set("numNodes", setting.value);
    } else if (fields.find("orchestration")->schema.find(name) != nullptr) {
      kube::at(spec, {"orchestration", name}) = setting.value;
    } else if (fields.find("checkpoint")->schema.find(name) != nullptr) {
      kube::at(spec, {"checkpoint", name}) = setting.value;
    } else {
      throw InvalidInput("{}: a WorkloadRun has no field for {}", setting.origin, name);
    }
  }
  // A ConfigMap of the same file travels inside.
  if (!request.definition["config"].is_null())
    spec.set("config", Doc::object({{"inline", request.definition["config"]}}));
}

}  // namespace

Doc resource_for(const Certification& certification) {
  const Doc& manifest = certification.manifest;
  const bool is_workload = manifest["spec"].has("framework");
  Doc spec = manifest["spec"];
  if (is_workload) {
    set_workload_flags(certification, spec);
  } else {
    set_categories(certification, spec);
  }
  if (!certification.target.node_names.empty())
    kube::at(spec, {"target", "nodeNames"}) = to_doc(certification.target.node_names);
  // A retest expects other nodes than its file.
  if (spec["expectedInventory"].has("nodes") || (!is_workload && !certification.expected.nodes.empty()))
    kube::at(spec, {"expectedInventory", "nodes"}) = to_doc(certification.expected.nodes);
  if (Doc* expected = spec.find("expectedInventory");
      expected != nullptr && !certification.expected.node_count)
    expected->erase("nodeCount");
  if (certification.deadline) spec.set("deadline", format_duration(*certification.deadline));
  const Schema& schema = (is_workload ? workload_run_schema() : certification_schema()).find("spec")->schema;
  validate(spec, schema, "the resource", "spec");

  Doc metadata = Doc::object({{"name", certification.name}});
  if (manifest["metadata"].has("namespace"))
    metadata.add("namespace", manifest["metadata"]["namespace"].text());
  for (const char* map : {"labels", "annotations"}) {
    if (manifest["metadata"][map].is_object())
      metadata.add(map, crd::with_strict_types(manifest["metadata"][map], Schema::map(Schema::string())));
  }
  return Doc::object({{"apiVersion", manifest["apiVersion"]},
                      {"kind", is_workload ? "WorkloadRun" : "Certification"},
                      {"metadata", std::move(metadata)},
                      {"spec", crd::with_strict_types(spec, schema)}});
}

}  // namespace muster::runs
