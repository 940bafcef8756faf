#include "run/plan/resolve_cohort.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "logs/log_profile.h"
#include "model/catalog/template.h"
#include "model/cluster/labels.h"
#include "model/manifest/workload_run.h"
#include "run/plan/pod_parts.h"
#include "run/plan/references.h"
#include "run/plan/resource_requests.h"

namespace muster {
namespace {

std::vector<Domain> cut_into_domains(const CategoryInputs& inputs, const AlikeNodes& alike,
                                     Conclusion& excluded) {
  const auto chosen = inputs.options.find("topologyKey");
  const Doc& given =
      chosen != inputs.options.end() ? chosen->second.value : inputs.definition["options"]["topologyKey"];
  const std::string key = given.is_null() ? kCliqueLabel : given.text();
  std::map<std::string, Strings, decltype(&natural_less)> racks(natural_less);
  for (const Node* node : alike.nodes) {
    const std::string* label = node->label(key);
    const std::string rack = key == kCliqueLabel ? node->clique : label != nullptr ? *label : "";
    if (inputs.scale != Scale::kIntraRack) {
      racks[""].push_back(node->name);
    } else if (!rack.empty()) {
      racks[rack].push_back(node->name);
    } else {
      const char* fault = label == nullptr ? "missing" : label->empty() ? "empty" : "a zero UUID";
      excluded.untested.push_back({node->name, Reason::kNoTopologyLabel,
                                   fmt::format("it is in no rack: its label {} is {}", key, fault)});
    }
  }
  std::vector<Domain> domains;
  domains.reserve(racks.size());
  for (auto& [name, nodes] : racks) domains.push_back({name, std::move(nodes)});
  return domains;
}

/// The catalog's options under the user's. A user's option that the category does not act on is left out.
Doc options_in_force(const CategoryInputs& inputs, const Doc& definition, const Cohort& cohort) {
  Doc options = Doc::object();
  if (accepts_option(definition, "enableMNNVL"))
    options.set("enableMNNVL", inputs.catalog.architecture(cohort.architecture).multi_node_nvlink);
  for (const auto& [name, value] : definition["options"].members()) options.set(name, value);
  for (const auto& [name, setting] : inputs.options) {
    if (name == "thresholds") {
      // The category's own thresholds stay for the metrics that the user says nothing about.
      Doc thresholds = options[name];
      merge_into(thresholds, setting.value);
      options.set(name, std::move(thresholds));
    } else if (name != "env" &&
               (scope_of(name) != OptionScope::kWorkload || accepts_option(definition, name))) {
      options.set(name, setting.value);
    }
  }
  options.set("testScale", name_of(inputs.scale));
  for (const char* size : {"minBytes", "maxBytes"}) {
    if (options.has(size)) options.set(size, format_bytes(parse_bytes(options[size].text())));
  }
  if (options.has("minBytes") && options.has("maxBytes") &&
      parse_bytes(options["minBytes"].text()) > parse_bytes(options["maxBytes"].text())) {
    if (const auto asked = inputs.options.find("minBytes"); asked != inputs.options.end()) {
      throw InvalidInput("{}: minBytes is above maxBytes, which is {}", asked->second.origin,
                         options["maxBytes"].text());
    }
    options.set("minBytes", Doc(options["maxBytes"]));
  }
  return options;
}

/// The user's manifest of that name, or else the name of a built-in one.
Doc log_profile_of(const CategoryInputs& inputs, const Doc& name) {
  for (const Doc& profile : inputs.certification.log_profiles) {
    if (!name.is_null() && profile["metadata"]["name"] == name) return profile;
  }
  if (!name.is_null() && !find_built_in_log_profile(name.text())) {
    throw InvalidInput("unknown LogProfile '{}'; {}", name.text(),
                       suggest(name.text(), built_in_log_profile_names()));
  }
  return name;
}

Workload workload_of(const CategoryInputs& inputs, const Doc& definition, const Cohort& cohort) {
  Workload workload = from_doc<Workload>(definition);
  workload.log_profile = log_profile_of(inputs, workload.log_profile);
  workload.second_log_profile = log_profile_of(inputs, workload.second_log_profile);
  if (cohort.options.has("image")) workload.image = cohort.options["image"].text();
  workload.mpirun = literal_template(cohort.options["mpirunPath"].text());
  if (const auto env = inputs.options.find("env"); env != inputs.options.end()) {
    for (const Doc& variable : env->second.value.items())
      workload.env[variable["name"].text()] = literal_template(variable["value"].text());
  }
  for (const auto& [name, value] : cohort.options.members()) {
    if (scope_of(name) == OptionScope::kWorkload) workload.variables.set(name, value);
  }
  workload.variables.set("gpusPerNode", cohort.gpus_per_node);
  workload.variables.set("gpuArchitecture", cohort.architecture);
  workload.variables.set("platform", cohort.platform);
  if (definition.has("script"))
    workload.variables.set("script", inputs.catalog.script(definition["script"].text()));
  return workload;
}

std::map<std::string, std::string> thresholds_of(const Doc& definition, const Doc& options) {
  std::map<std::string, std::string> thresholds;
  const auto measured = from_doc<Strings>(definition["metrics"]);
  for (const auto& [metric, expression] : options["thresholds"].members()) {
    if (contains(measured, metric)) thresholds[metric] = expression.text();
  }
  if (options.has("gemmFloorTFLOPS")) {
    std::string& gemm = thresholds["gemmTFLOPs"];
    gemm = fmt::format("value >= {}{}", options["gemmFloorTFLOPS"].integer(),
                       gemm.empty() ? "" : " && (" + gemm + ")");
  }
  return thresholds;
}

SizeRule size_rule_of(const Doc& definition, const Cohort& cohort) {
  const Doc& size = definition["size"];
  SizeRule rule{.min_nodes = static_cast<int>(size["minNodes"].integer(1))};
  if (size["exact"].boolean()) rule.min_nodes = cohort.nodes_per_job.value_or(1);
  const int gpus = cohort.gpus_per_node;
  if (gpus == 0) return rule;
  rule.min_nodes = std::max(rule.min_nodes, (static_cast<int>(size["minGpus"].integer(1)) + gpus - 1) / gpus);
  if (size.has("gpusMultipleOf")) {
    const std::string text = TemplateScope(cohort.workload.variables).expand(size["gpusMultipleOf"].text());
    const int64_t multiple = parse_int(text).value_or(0);
    if (multiple < 1 || multiple > 1'000'000)
      throw InvalidInput("size.gpusMultipleOf gives '{}', not a count", text);
    rule.multiple_of = static_cast<int>(multiple / std::gcd(multiple, gpus));
    rule.min_nodes = (rule.min_nodes + rule.multiple_of - 1) / rule.multiple_of * rule.multiple_of;
  }
  return rule;
}

void check_requirements(const Doc& definition, const Cohort& cohort) {
  Doc variables = cohort.workload.variables;
  variables.set("timeoutMins", to_seconds(cohort.timeout) / 60);
  const TemplateScope scope(variables);
  for (const Doc& requirement : definition["requires"].items()) {
    if (!scope.evaluate(requirement["that"].text()).boolean())
      throw InvalidInput(requirement["otherwise"].text());
  }
}

}  // namespace

Cohort resolve_cohort(const CategoryInputs& inputs, const AlikeNodes& alike, Conclusion& excluded) {
  const Node& first = *alike.nodes[0];
  Cohort cohort{.gpu_model = first.gpu_model,
                .architecture = gpu_architecture(first.gpu_model),
                .platform = platform_of(first),
                .gpus_per_node = alike.gpus,
                .domains = cut_into_domains(inputs, alike, excluded)};
  const Fabric fabric = detect_fabric(inputs.catalog.fabric_rules(), alike.nodes);
  cohort.fabric = fabric.name;
  const OverrideContext context{.category = inputs.request.category,
                                .platform = cohort.platform,
                                .gpu_architecture = cohort.architecture,
                                .fabric = cohort.fabric,
                                .test_scale = std::string(name_of(inputs.scale)),
                                .domain_count = static_cast<int>(cohort.domains.size()),
                                .containers = inputs.containers};
  Doc definition = inputs.definition;
  cohort.overrides = inputs.catalog.specialise(definition, context);
  for (std::string& name : apply_overrides(inputs.request.overrides, definition, context))
    cohort.overrides.push_back(std::move(name));

  if (const Doc& own = inputs.definition["options"]["gpusPerNode"];
      definition["options"]["gpusPerNode"] != own) {
    excluded.warnings.emplace_back(
        "an override's gpusPerNode has no effect, since overrides apply to nodes that are already sorted by "
        "it");
    Doc& options = *definition.find("options");
    own.is_null() ? options.erase("gpusPerNode") : void(options.set("gpusPerNode", own));
  }
  cohort.options = options_in_force(inputs, definition, cohort);
  cohort.settings = from_doc<CohortSettings>(cohort.options);
  if (cohort.gpus_per_node == 0 && definition["device"].text() == "gpu" &&
      definition["launch"].text() != "probe" && definition["output"].text() != "dcgm") {
    cohort.gpus_per_node = 1;
    excluded.warnings.emplace_back(
        "the inventory does not say how many GPUs the nodes have, so only one on each is tested; set "
        "gpusPerNode");
  }
  cohort.workload = workload_of(inputs, definition, cohort);
  cohort.thresholds = thresholds_of(definition, cohort.options);
  cohort.nodes_per_job = from_doc<std::optional<int>>(cohort.options["nodesPerJob"]);
  cohort.size_rule = size_rule_of(definition, cohort);
  cohort.timeout =
      from_doc<std::optional<Duration>>(cohort.options["timeoutPerJob"]).value_or(std::chrono::hours(1));
  check_requirements(definition, cohort);
  cohort.published = references_for(inputs.catalog, definition, context, alike, fabric);
  if (inputs.containers) {
    add_pod_parts(alike.nodes, fabric, inputs.request.category != kWorkloadRunCategory, cohort);
    request_resources(alike.nodes, fabric, inputs.catalog.architecture(cohort.architecture).nics_per_node,
                      cohort, excluded);
  }
  return cohort;
}

}  // namespace muster
