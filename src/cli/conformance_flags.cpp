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
  std::vector<Parameter> parameters = {
      value_flag("--scheduler-name", "NAME", "The pods' schedulerName, if the site has its own"),
      value_flag("--queue", "NAME", "KAI's or Volcano's queue, or Kueue's ClusterQueue"),
      value_flag("--queue-label", "KEY", "KAI: the label that names a pod's queue"),
      switch_flag("--subgroups", "KAI: cut each gang into a leader and workers"),
      list_flag("--node-selector", "KEY=VALUE", "Use only such nodes"),
      list_flag("--tolerate", "KEY", "A taint, beside nvidia.com/gpu; * is all"),
      list_flag("--namespace-label", "KEY=VALUE", "For the check's own namespace"),
      list_flag("--image-pull-secret", "NAME", "Is copied there from --namespace"),
  };
  for (Parameter& parameter : parameters) parameter.group = "Kubernetes";
  append(parameters, cluster_flags());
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
      value_flag("verb", "VERB", "The check, or clean to remove what a killed one left", {"gang", "clean"}),
      value_flag("--backend", "NAME", "Default: kubernetes", {"kubernetes", "slurm"}),
      value_flag("--scheduler", "NAME",
                 "kai, volcano, kueue, coscheduling, native, muster, default or slurm. Default: auto"),
      value_flag("--window", "TIME", "How long the gang that cannot fit is held. Default: 30s"),
      value_flag("--repeat", "N", "How often it is submitted. Default: 2"),
      value_flag("--timeout", "TIME", "For the gang that fits. Default: 2m"),
      value_flag("--image", "IMAGE",
                 "For the pods; it needs only sleep. Default: the operator's, else busybox"),
      value_flag("--hosts", "LIST", "Use only these nodes, such as gpu[01-16]"),
      value_flag("--evidence", "DIR", "Where the evidence goes. Default: the state folder"),
      value_flag("-o,--output", "FORMAT", "The form of the result",
                 {"text", "json", "markdown", "log", "ctrf", "junit"}),
      switch_flag("-q,--quiet", "Show no progress"),
  };
  for (const auto& more : {kubernetes_check_parameters(), slurm_check_parameters()}) append(parameters, more);
  return parameters;
}

bool checks_slurm(const Arguments& arguments) {
  const std::string scheduler = to_lower(arguments.value("--scheduler", "auto"));
  const bool slurm = chosen_backend(arguments, scheduler).on_slurm();
  if (slurm && !contains({"auto", "slurm", "default"}, scheduler))
    throw InvalidInput("--scheduler: with --backend slurm it can only be slurm, not '{}'", scheduler);
  if (!slurm && scheduler == "slurm") throw InvalidInput("--scheduler slurm is for --backend slurm");
  for (const Parameter& parameter : slurm ? kubernetes_check_parameters() : slurm_check_parameters()) {
    const std::string flag = parameter.names.substr(parameter.names.rfind(',') + 1);
    if (arguments.has(flag))
      throw InvalidInput("{} is for --backend {}", flag, slurm ? "kubernetes" : "slurm");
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
      throw InvalidInput("--tolerate: expected a taint's key alone, found '{}'", key);
    Doc& toleration = check.tolerations.push(Doc::object({{"operator", "Exists"}}));
    if (key != "*") toleration.add("key", key);
  }
  for (const char* flag : {"--kubeconfig", "--context", "--as", "--as-group"}) {
    for (const std::string& value : arguments.all(flag))
      check.janitor.push_back(fmt::format("{}={}", flag, value));
  }
  check.janitor.emplace_back("--namespace");
  return check;
}

}  // namespace muster::cli
