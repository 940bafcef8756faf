#include "cli/layout_flags.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hostlist.h"

namespace muster::cli {
namespace {

Parameter parameter_of_setting(const std::string& setting) {
  static const std::map<std::string, std::pair<const char*, const char*>> described = {
      {"framework", {"NAME", "megatron, devicemesh, torchtitan, vllm or deepspeed"}},
      {"tp", {"N", "Tensor parallelism"}},
      {"cp", {"N", "Context parallelism"}},
      {"pp", {"N", "Pipeline parallelism"}},
      {"dp", {"N", "Data parallelism (default what is left; for vllm, 1)"}},
      {"ep", {"N", "Expert parallelism"}},
      {"etp", {"N", "The experts' tensor parallelism (for megatron, default tp)"}},
      {"order", {"AXES", "megatron: the fastest first (default tp-cp-ep-dp-pp)"}},
      {"mesh", {"AXES", "devicemesh: the fastest last, such as pp=2,dp=-1,tp=8"}},
      {"dpShard", {"N", "torchtitan: sharded data parallelism (default what is left)"}},
      {"dpReplicate", {"N", "torchtitan: replicated data parallelism"}},
      {"pcp", {"N", "vllm: prefill context parallelism"}},
      {"dcp", {"N", "vllm: decode context parallelism"}},
      {"expertParallel", {"", "vllm: experts are spread over tp, pcp and dp"}},
      {"dataBeforeExpert", {"", "deepspeed: the experts' replicas are the consecutive ranks"}},
  };
  const auto& [value_name, help] = described.at(setting);
  return {.names = "--" + flag_of_setting(setting),
          .takes = *value_name == '\0' ? Parameter::Takes::kNothing : Parameter::Takes::kOneValue,
          .value_name = value_name,
          .help = help};
}

JobLayout layout_under_flags(const Arguments& arguments) {
  if (arguments.has("--groups") && arguments.has("--command"))
    throw InvalidInput("give only one of --groups and --command");
  if (arguments.has("--groups")) {
    const std::string path = arguments.value("--groups");
    return read_layout(read_text_file(path), input_name(path));
  }
  if (!arguments.has("--command")) return {};
  std::optional<JobLayout> layout = layout_of_command({arguments.value("--command")}, own_environment());
  if (!layout)
    throw InvalidInput(
        "--command: it shows no sizes of Megatron, DeepSpeed, torchtitan or vLLM as plain numbers");
  return std::move(*layout);
}

}  // namespace

std::vector<Parameter> layout_parameters() {
  std::vector<Parameter> parameters;
  for (const std::string& setting : layout_settings()) parameters.push_back(parameter_of_setting(setting));
  append(parameters,
         {list_flag("--group", "KIND=CEL",
                    "Ranks for which CEL gives the same value form a group, as in 'ep=rank / 32'"),
          value_flag("--groups", "FILE", "A layout, with any lists, sizes and thresholds; flags win over it"),
          value_flag("--command", "TEXT", "The workload's command line or script, to read the sizes from")});
  for (Parameter& parameter : parameters) parameter.group = "The job's groups";
  return parameters;
}

JobLayout chosen_layout(const Arguments& arguments) {
  JobLayout layout = layout_under_flags(arguments);
  const Doc before = layout.spec;
  for (const std::string& setting : layout_settings()) {
    const Parameter parameter = parameter_of_setting(setting);
    if (!arguments.has(parameter.names)) continue;
    layout.spec.set(setting, parameter.value_name.empty()
                                 ? Doc(true)
                                 : setting_from_text(arguments.value(parameter.names)));
  }
  Doc kinds = layout.spec["kinds"];
  for (const std::string& text : arguments.all("--group")) {
    const auto [name, expression] = split_assignment("--group", text, "KIND=CEL");
    kinds.push(Doc::object({{"name", name}, {"expression", expression}}));
  }
  if (!kinds.is_null()) layout.spec.set("kinds", std::move(kinds));
  if (layout.spec == before) return layout;
  return {check_layout(std::move(layout.spec), "the flags").spec, layout.source};
}

Roster roster_of_nodes(Strings names, const Cluster& cluster, const Arguments& arguments) {
  const Strings listed = expand_hostlist(arguments.value("--node-list", arguments.value("--hosts")));
  std::map<std::string_view, size_t> places;
  for (const std::string& name : listed) places.try_emplace(name, places.size());
  std::ranges::stable_sort(names, {},
                           [&](const std::string& name) { return places.contains(name) ? places[name] : 0; });
  Roster roster{.source = listed.empty() ? "the nodes' natural order" : "the order of the list of nodes"};
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    const Node* node = cluster.find(name);
    if (node == nullptr) throw InvalidInput("the inventory has no node '{}'", printable(name));
    roster.members.push_back(
        {.name = name, .node = name, .clique = node->clique, .switches = node->switches});
  }
  return roster;
}

}  // namespace muster::cli
