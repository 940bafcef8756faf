#include "run/plan/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <map>

#include "base/hostlist.h"
#include "formats/doc/fields.h"
#include "run/plan/check_planner.h"
#include "run/plan/fleet.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve_cohort.h"
#include "run/plan/scale_planner.h"

namespace muster {
namespace {

/// Job names are built on it, and become file names and object names.
std::string workflow_name(std::string_view category) {
  std::string name = to_lower(category.substr(category.find('/') + 1, 40));
  std::ranges::replace_if(
      name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '-');
  return name;
}

/// Takes out the domains that are too small for the workload, and says where groups differ from what was
/// asked.
void check_group_sizes(const WorkflowSpec& workflow, Cohort& cohort, Conclusion& excluded) {
  std::map<size_t, size_t> resized;
  Strings alone;
  std::erase_if(cohort.domains, [&](const Domain& domain) {
    const size_t size = group_size(workflow, cohort, domain.nodes.size());
    if (size > 0 && workflow.scale != Scale::kIntraNode) {
      if (cohort.nodes_per_job && size != static_cast<size_t>(*cohort.nodes_per_job)) ++resized[size];
      if (size == 1 && cohort.nodes_per_job != 1) alone.push_back(domain.nodes[0]);
    }
    if (size > 0) return false;
    const size_t offered =
        workflow.scale == Scale::kIntraNode
            ? 1
            : std::min<size_t>(domain.nodes.size(), cohort.nodes_per_job.value_or(INT_MAX));
    const std::string message =
        fmt::format("the workload needs groups of at least {} like it, and can have only {}",
                    count_of(cohort.size_rule.min_nodes, "node"), offered);
    for (const std::string& node : domain.nodes)
      excluded.untested.push_back({node, Reason::kTooFewNodes, message});
    return true;
  });
  for (const auto& [size, domains] : resized) {
    excluded.warnings.push_back(fmt::format(
        "nodesPerJob is {}, but the nodes and the workload allow only groups of {}{}", *cohort.nodes_per_job,
        size, workflow.scale == Scale::kIntraRack ? " in " + count_of(domains, "rack") : ""));
  }
  if (!alone.empty()) {
    excluded.warnings.push_back(compress_hostlist(alone) +
                                ": no like node to share a group with, so the network is not tested");
    excluded.caveats.push_back("the network of " + brief_hostlist(alone) + " was not tested");
  }
}

WorkflowSpec resolve_workflow(const CategoryInputs& inputs, const Fleet& fleet) {
  Doc options = inputs.definition["options"];
  for (const auto& [name, setting] : inputs.options) options.set(name, setting.value);
  WorkflowSpec workflow{
      .category = inputs.request.category, .scale = inputs.scale, .before_launch = fleet.excluded};
  if (options.has("testScale") && from_doc<Scale>(options["testScale"]) != inputs.scale)
    workflow.requested_scale = from_doc<Scale>(options["testScale"]);
  const auto device = from_doc<DeviceKind>(inputs.definition["device"]);
  for (const AlikeNodes& alike :
       sort_into_cohorts(fleet.ready, device, from_doc<std::optional<int>>(options["gpusPerNode"]),
                         inputs.catalog, workflow.before_launch)) {
    Cohort cohort = resolve_cohort(inputs, alike, workflow.before_launch);
    if (cohort.workload.launch != LaunchKind::kCheck)
      check_group_sizes(workflow, cohort, workflow.before_launch);
    // A broken template is found now, before anything starts.
    try {
      make_command(cohort.workload, {});
    } catch (const InvalidInput& error) {
      const std::string source = inputs.definition["source"].text();
      throw InvalidInput(source.empty() ? error.what() : fmt::format("{}: {}", source, error.what()));
    }
    if (!cohort.domains.empty()) workflow.cohorts.push_back(std::move(cohort));
  }
  Strings& given = workflow.given_options;
  for (const auto& [name, setting] : inputs.options) given.push_back(name);
  if (const std::string& model = inputs.certification.expected.gpu_product; !model.empty())
    workflow.expected_model = model;
  if (!workflow.cohorts.empty()) options = workflow.cohorts[0].options;
  workflow.repeat_count = static_cast<int>(options["repeatCount"].integer(1));
  workflow.max_concurrent = static_cast<int>(options["maxConcurrent"].integer());
  if (!is_check(workflow)) workflow.node_health = options["nodeHealthMonitor"]["cel"]["expression"].text();
  if (accepts_option(inputs.definition, "duration"))
    workflow.duration = from_doc<std::optional<Duration>>(options["duration"]);
  return workflow;
}

}  // namespace

std::vector<WorkflowSpec> resolve_workflows(const Certification& certification, const Catalog& catalog,
                                            const Cluster& cluster, bool containers) {
  const Fleet fleet = select_fleet(certification, cluster);
  std::vector<WorkflowSpec> workflows;
  for (const CategoryRequest& request : certification.categories) {
    const Doc definition = definition_of(request, catalog);
    const Options options = effective_options(certification, request);
    with_context(request.category, [&] {
      workflows.push_back(resolve_workflow({certification, request, catalog, definition, options,
                                            effective_scale(options, definition), containers},
                                           fleet));
    });
    workflows.back().name = fmt::format("{}-{}", workflows.size(), workflow_name(request.category));
  }
  return workflows;
}

}  // namespace muster
