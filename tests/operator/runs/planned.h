#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "backends/kubernetes/preview.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/cluster/inventory.h"
#include "model/manifest/manifest.h"
#include "run/engine/driver.h"
#include "run/engine/engine.h"
#include "run/plan/resolve.h"

namespace muster::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline Doc yaml(const std::string& text) { return parse_yaml(text, "test").at(0); }

/// Node objects n1, n2, ... `allocatable` is in flow style without the braces.
inline std::string gpu_nodes(int count, const std::string& product = "NVIDIA-H100-80GB-HBM3",
                             const std::string& allocatable = "nvidia.com/gpu: 8") {
  std::string list;
  for (int i = 1; i <= count; ++i) {
    list += fmt::format(
        "- {{kind: Node, metadata: {{name: n{}, labels: {{nvidia.com/gpu.product: {}}}}}, status: "
        "{{allocatable: {{{}}}}}}}\n",
        i, product, allocatable);
  }
  return list;
}

inline kubernetes::RunScope team_site() {
  return {.ns = "team", .id = "uid", .prefix = "run", .probe_image = "muster:1"};
}

/// With all the jobs that it will launch, each as if it had passed. `spec` is in flow style without the
/// braces.
inline Run planned(const std::string& spec, const std::string& nodes) {
  static const Catalog catalog = Catalog::load();
  Run run{.cluster = read_inventory(nodes, "nodes")};
  for (WorkflowSpec& workflow :
       resolve_workflows(read_manifest("spec: {" + spec + "}", "test"), catalog, run.cluster, true))
    run.workflows.push_back({std::move(workflow)});
  plan_ahead(run);
  return run;
}

/// The objects of a run's first job.
struct Created {
  Created(const std::string& spec, const std::string& nodes, const kubernetes::RunScope& site = team_site()) {
    const Run run = planned(spec, nodes);
    const Job& first = run.workflows.at(0).jobs.at(0);
    const Cohort& cohort = run.workflows[0].spec.cohorts.at(first.trial.cohort);
    objects = Doc::array(kubernetes::DescribingBackend(site).objects_of(
        {.job = first.name,
         .round = first.round,
         .nodes = first.trial.nodes,
         .command = std::make_shared<Command>(make_command(cohort.workload, shape_of(first.trial))),
         .cohort = &cohort}));
    job = of_kind("Job");
    pod = job["spec"]["template"];
    container = pod["spec"]["containers"].items().at(0);
  }

  /// Null if there is none.
  Doc of_kind(const std::string& kind) const { return first_with(objects, "kind", kind); }
  Doc variable(const std::string& name) const { return first_with(container["env"], "name", name); }
  /// The volume that the workload has at `path`.
  Doc volume_at(const std::string& path) const {
    return first_with(pod["spec"]["volumes"], "name",
                      first_with(container["volumeMounts"], "mountPath", path)["name"].text());
  }

  static Doc first_with(const Doc& list, const std::string& key, const std::string& value) {
    const auto found =
        std::ranges::find(list.items(), value, [&](const Doc& item) { return item[key].text(); });
    return found == list.items().end() ? Doc() : *found;
  }

  Doc objects;
  Doc job;
  Doc pod;
  Doc container;
};

}  // namespace muster::test
