#include "cli/certification_flags.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hostlist.h"
#include "model/manifest/manifest.h"
#include "run/plan/option_checks.h"

namespace muster::cli {
namespace {

constexpr const char* kWhatGroup = "What to test";

const std::vector<OptionFlag>& common_option_flags() {
  static const std::vector<OptionFlag> flags = {
      {"--test-scale", "testScale", "SCALE"},
      {"--topology-key", "topologyKey", "LABEL"},
      {"--nodes-per-job", "nodesPerJob", "N"},
      {"--gpus-per-node", "gpusPerNode", "N"},
      {"--repeat-count", "repeatCount", "N"},
      {"--max-concurrent", "maxConcurrent", "N"},
      {"--timeout-per-job", "timeoutPerJob", "TIME"},
      {"--max-bytes", "maxBytes", "SIZE"},
      {"--duration", "duration", "TIME"},
      {"--window", "window", "TIME"},
  };
  return flags;
}

Doc typed_value(const std::string& option, const std::string& text) {
  const Schema::Kind kind = options_schema().find(option)->schema.kind;
  if (kind == Schema::Kind::kInteger && parse_int(text)) return *parse_int(text);
  if (kind == Schema::Kind::kNumber && parse_double(text)) return *parse_double(text);
  if (kind == Schema::Kind::kBoolean && (text == "true" || text == "false")) return text == "true";
  return text;
}

void apply_assignments(const Arguments& arguments, Certification& certification) {
  for (const std::string& text : arguments.all("--set")) {
    const auto [option, value] = split_assignment("--set", text);
    // The schema names the nearest option if this is none.
    if (options_schema().find(option) == nullptr)
      validate(Doc::object({{option, value}}), options_schema(), "--set");
    certification.override_option(option, typed_value(option, value), "--set " + option);
  }
  for (const std::string& text : arguments.all("--threshold")) {
    const auto [metric, expression] = split_assignment("--threshold", text);
    certification.override_option("thresholds", Doc::object({{metric, expression}}), "--threshold");
  }
  for (const std::string& text : arguments.all("--env")) {
    const auto [name, value] = split_assignment("--env", text);
    certification.override_option("env", Doc::array({Doc::object({{"name", name}, {"value", value}})}),
                                  "--env");
  }
  if (arguments.has("--node-health")) {
    const Doc monitor =
        Doc::object({{"cel", Doc::object({{"expression", arguments.value("--node-health")}})}});
    certification.override_option("nodeHealthMonitor", monitor, "--node-health");
  }
}

/// --duration asks for a burn-in, so it adds one where none is listed, on the device that the others use.
void add_burn_in(Certification& certification, const Catalog& catalog, bool replace_default) {
  bool on_cpu = true;
  for (const CategoryRequest& request : certification.categories) {
    const Doc definition = definition_of(request, catalog);
    if (accepts_option(definition, "duration")) return;
    on_cpu = on_cpu && definition["device"].text() == "cpu";
  }
  if (replace_default) certification.categories.clear();
  certification.categories.push_back(
      {.category = on_cpu ? "stress/cpu-burn-in" : "stress/burn-in", .origin = "--duration"});
}

void apply_limits(const Arguments& arguments, Certification& certification) {
  const Schema& spec = certification_schema().find("spec")->schema;
  if (const auto deadline = duration_flag(arguments, "--deadline")) certification.deadline = deadline;
  if (arguments.has("--max-nodes")) {
    const auto count = parse_int(arguments.value("--max-nodes"));
    validate(count ? Doc(*count) : Doc(arguments.value("--max-nodes")), spec.find("maxNodes")->schema,
             "--max-nodes");
    certification.max_nodes = static_cast<int>(*count);
  }
  if (arguments.has("--node-list")) {
    certification.target.node_names = expand_hostlist(arguments.value("--node-list"));
    if (certification.target.node_names.empty()) throw InvalidInput("--node-list names no node");
  }
}

}  // namespace

Parameter parameter_of(const OptionFlag& flag) {
  const Schema::Field& option = *options_schema().find(flag.option);
  return {.names = flag.flag,
          .takes = flag.value_name.empty() ? Parameter::Takes::kNothing : Parameter::Takes::kOneValue,
          .value_name = flag.value_name,
          .help = option.description,
          .group = kWhatGroup,
          .choices = option.schema.choices};
}

void apply_option_flags(const std::vector<OptionFlag>& flags, const Arguments& arguments,
                        Certification& certification) {
  for (const auto& [flag, option, value_name] : flags) {
    if (arguments.has(flag))
      certification.override_option(
          option, value_name.empty() ? Doc(true) : typed_value(option, arguments.value(flag)), flag);
  }
}

std::vector<Parameter> certification_parameters() {
  std::vector<Parameter> parameters = {
      value_flag("file", "FILE", "The manifest; - is standard input. Flags win over it"),
      list_flag("--category", "DOMAIN/VARIANT", "A category to run; with a file, only these of its own"),
      list_flag("--threshold", "METRIC=CEL", "Such as 'busBandwidthGBps=value >= 900'"),
  };
  for (const OptionFlag& flag : common_option_flags()) parameters.push_back(parameter_of(flag));
  append(parameters,
         {
             list_flag("--env", "NAME=VALUE", "A variable for the workload"),
             list_flag("--set", "OPTION=VALUE", "Any other option, such as numIterations=20"),
             value_flag("--node-health", "CEL", "A condition over node that fails it while a job runs"),
             value_flag("--node-list", "LIST", "Only these of the nodes"),
             value_flag("--max-nodes", "N", "The most nodes that the run may occupy"),
             value_flag("--deadline", "TIME", "The most time that the whole run may take"),
             value_flag("--name", "NAME", "The run's name; picks one manifest of several in the file"),
             list_flag("--log-profile", "FILE", "LogProfiles that the manifest refers to"),
             catalog_parameter(),
             registry_parameter(),
         });
  for (Parameter& parameter : parameters) parameter.group = kWhatGroup;
  return parameters;
}

Parameter registry_parameter() {
  return value_flag("--registry", "HOST/PREFIX", "Take every image from this mirror");
}

Parameter catalog_parameter() {
  return list_flag("--catalog", "DIR", "A folder that extends the catalog; also $MUSTER_CATALOG");
}

Catalog load_catalog(const Arguments& arguments) {
  Strings folders = arguments.all("--catalog");
  if (const char* folder = std::getenv("MUSTER_CATALOG"); folder != nullptr && *folder != '\0')
    folders.insert(folders.begin(), folder);
  return Catalog::load(folders);
}

Certification read_request(const Arguments& arguments, const Catalog& catalog,
                           const std::string& default_category) {
  Certification certification;
  for (const std::string& path : arguments.all("--log-profile")) {
    for (Doc& profile : read_log_profiles(read_text_file(path), input_name(path)))
      certification.log_profiles.push_back(std::move(profile));
  }
  if (arguments.has("file")) {
    const std::string path = arguments.value("file");
    if (path == "-" && contains(arguments.all("--inventory"), "-"))
      throw InvalidInput("standard input cannot be both the manifest and the inventory");
    certification = read_manifest(read_text_file(path), input_name(path), arguments.value("--name"),
                                  certification.log_profiles);
  }
  certification.name = arguments.value("--name", certification.name);
  if (arguments.has("--category")) {
    const std::vector<CategoryRequest> listed = std::exchange(certification.categories, {});
    for (const std::string& category : arguments.all("--category")) {
      const size_t before = certification.categories.size();
      std::ranges::copy_if(listed, std::back_inserter(certification.categories),
                           [&](const CategoryRequest& request) { return request.category == category; });
      if (certification.categories.size() == before)
        certification.categories.push_back({.category = category, .origin = "--category"});
    }
  }
  const bool by_default = certification.categories.empty();
  if (by_default) certification.categories.push_back({.category = default_category, .origin = "the default"});
  if (arguments.has("--duration")) add_burn_in(certification, catalog, by_default);
  apply_option_flags(common_option_flags(), arguments, certification);
  apply_assignments(arguments, certification);
  apply_limits(arguments, certification);
  return certification;
}

}  // namespace muster::cli
