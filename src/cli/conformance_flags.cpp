#include "cli/conformance_flags.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/hostlist.h"
#include "cli/cluster_flags.h"
#include "cli/slurm_flags.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/catalog/catalog.h"

namespace muster::cli {
namespace {

std::vector<Parameter> kubernetes_check_parameters() {
  constexpr auto kMany = Parameter::Takes::kManyValues;
  std::vector<Parameter> parameters = {
      {.names = "--scheduler-name",
       .value_name = "NAME",
       .help = "The pods' schedulerName, if the site has its own"},
      {.names = "--queue", .value_name = "NAME", .help = "KAI's or Volcano's queue, or Kueue's ClusterQueue"},
      {.names = "--queue-label", .value_name = "KEY", .help = "KAI: the label that names a pod's queue"},
      {.names = "--subgroups",
       .takes = Parameter::Takes::kNothing,
       .help = "KAI: cut each gang into a leader and workers"},
      {.names = "--node-selector", .takes = kMany, .value_name = "KEY=VALUE", .help = "Use only such nodes"},
      {.names = "--tolerate",
       .takes = kMany,
       .value_name = "KEY",
       .help = "A taint, beside nvidia.com/gpu; * is all"},
      {.names = "--namespace-label",
       .takes = kMany,
       .value_name = "KEY=VALUE",
       .help = "For the check's own namespace"},
      {.names = "--image-pull-secret",
       .takes = kMany,
       .value_name = "NAME",
       .help = "Is copied there from --namespace"},
  };
  for (Parameter& parameter : parameters) parameter.group = "Kubernetes";
  for (Parameter& parameter : cluster_flags()) parameters.push_back(std::move(parameter));
  return parameters;
}

std::vector<Parameter> slurm_check_parameters() {
  std::vector<Parameter> parameters = slurm_parameters();
  std::erase_if(parameters, [](const Parameter& parameter) {
    return !contains({"--partition", "--account", "--reservation", "--qos", "--salloc-args"},
                     parameter.names);
  });
  return parameters;
}

Labels read_check_labels(const Arguments& arguments, const std::string& flag) {
  Labels labels;
  for (const std::string& value : arguments.all(flag)) {
    for (const std::string_view pair : split(value, ',')) {
      const auto [key, text] = split_assignment(flag, pair, "KEY=VALUE");
      labels[key] = trim(text);
    }
  }
  return labels;
}

Duration read_check_time(const Arguments& arguments, const std::string& flag, Duration otherwise) {
  const Duration time = duration_flag(arguments, flag).value_or(otherwise);
  if (time > std::chrono::hours(24)) throw InvalidInput(flag + ": must be at most 24h");
  return time;
}

}  // namespace

std::vector<Parameter> conformance_parameters() {
  std::vector<Parameter> parameters = {
      {.names = "verb",
       .value_name = "VERB",
       .help = "The check, or clean to remove what a killed one left",
       .choices = {"gang", "clean"}},
      {.names = "--backend",
       .value_name = "NAME",
       .help = "Default: kubernetes",
       .choices = {"kubernetes", "slurm"}},
      {.names = "--scheduler",
       .value_name = "NAME",
       .help = "kai, volcano, kueue, coscheduling, native, muster, default or slurm. Default: auto"},
      {.names = "--window",
       .value_name = "TIME",
       .help = "How long the gang that cannot fit is held. Default: 30s"},
      {.names = "--repeat", .value_name = "N", .help = "How often it is submitted. Default: 2"},
      {.names = "--timeout", .value_name = "TIME", .help = "For the gang that fits. Default: 2m"},
      {.names = "--image",
       .value_name = "IMAGE",
       .help = "For the pods; it needs only sleep. Default: busybox"},
      {.names = "--hosts", .value_name = "LIST", .help = "Use only these nodes, such as gpu[01-16]"},
      {.names = "--evidence",
       .value_name = "DIR",
       .help = "Where the evidence goes. Default: the state folder"},
      {.names = "-o,--output",
       .value_name = "FORMAT",
       .help = "The form of the result",
       .choices = {"text", "json", "markdown", "log", "ctrf", "junit"}},
      {.names = "-q,--quiet", .takes = Parameter::Takes::kNothing, .help = "Show no progress"},
  };
  for (const auto& more : {kubernetes_check_parameters(), slurm_check_parameters()})
    parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

bool checks_slurm(const Arguments& arguments) {
  const std::string scheduler = to_lower(arguments.value("--scheduler", "auto"));
  const bool slurm = arguments.value("--backend", scheduler == "slurm" ? "slurm" : "kubernetes") == "slurm";
  if (slurm && !contains({"auto", "slurm", "default"}, scheduler))
    throw InvalidInput(
        fmt::format("--scheduler: with --backend slurm it can only be slurm, not '{}'", scheduler));
  if (!slurm && scheduler == "slurm") throw InvalidInput("--scheduler slurm is for --backend slurm");
  for (const Parameter& parameter : slurm ? kubernetes_check_parameters() : slurm_check_parameters()) {
    const std::string flag = parameter.names.substr(parameter.names.rfind(',') + 1);
    if (arguments.has(flag))
      throw InvalidInput(fmt::format("{} is for --backend {}", flag, slurm ? "kubernetes" : "slurm"));
  }
  return slurm;
}

conformance::Timing read_check_pace(const Arguments& arguments) {
  const conformance::Timing usual;
  return {read_check_time(arguments, "--timeout", usual.timeout),
          read_check_time(arguments, "--window", usual.window),
          count_flag(arguments, "--repeat", 1, 1000).value_or(usual.submissions)};
}

conformance::KubernetesCheck read_kubernetes_check(const Arguments& arguments) {
  const std::string scheduler = arguments.value("--scheduler", "auto");
  conformance::KubernetesCheck check{
      .pace = read_check_pace(arguments),
      .scheduler = scheduler == "auto" ? "" : scheduler,
      .scheduler_name = arguments.value("--scheduler-name"),
      .queue = arguments.value("--queue"),
      .queue_label = arguments.value("--queue-label"),
      .subgroups = arguments.has("--subgroups"),
      .image = arguments.has("--image")
                   ? arguments.value("--image")
                   : Catalog::load().definition("scheduling/gang", "catalog")["image"].text(),
      .pull_secrets = arguments.all("--image-pull-secret"),
      .target = {.node_selector = read_check_labels(arguments, "--node-selector")},
      .namespace_labels = read_check_labels(arguments, "--namespace-label"),
      .janitor = {own_program_path(), "conformance", "clean"}};
  if (scheduler != "auto") conformance::find_scheduler(scheduler);
  if (trim(check.image).empty()) throw InvalidInput("--image: must not be empty");
  if (arguments.has("--hosts")) {
    check.target.node_names = expand_hostlist(arguments.value("--hosts"));
    if (check.target.node_names.empty()) throw InvalidInput("--hosts lists no node");
  }
  for (const std::string& key : arguments.all("--tolerate")) {
    if (key.empty() || key.find_first_of("=:") != std::string::npos)
      throw InvalidInput(fmt::format("--tolerate: expected a taint's key alone, found '{}'", key));
    Doc& toleration = check.tolerations.push(Doc::object({{"operator", "Exists"}}));
    if (key != "*") toleration.add("key", key);
  }
  for (const char* flag : {"--kubeconfig", "--context"}) {
    if (arguments.has(flag)) check.janitor.push_back(fmt::format("{}={}", flag, arguments.value(flag)));
  }
  check.janitor.emplace_back("--namespace");
  return check;
}

}  // namespace muster::cli
