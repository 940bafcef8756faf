#include "cli/preparation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/poller.h"
#include "base/version.h"
#include "cli/backend_flags.h"
#include "cli/certification_flags.h"
#include "cli/checks.h"
#include "cli/cluster_flags.h"
#include "cli/fabric_feed.h"
#include "cli/fabric_flags.h"
#include "cli/kubernetes_runs.h"
#include "cli/output.h"
#include "formats/doc/fields.h"
#include "model/catalog/mirror.h"
#include "model/cluster/stand_ins.h"
#include "run/engine/redactor.h"
#include "run/history/convicting_test.h"
#include "run/plan/fleet.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve.h"

namespace muster::cli {
namespace {

/// One that needs nothing installed on the nodes, where the backend brings the probe.
std::string default_category(const std::string& backend) {
  if (backend == "local") return "communication/cpu-all-reduce";
  return contains({"ssh", "slurm", "kubernetes"}, backend) ? "communication/gpu-all-reduce"
                                                           : "communication/nccl-all-reduce";
}

bool uses_gpus(const Certification& certification, const Catalog& catalog) {
  return std::ranges::any_of(certification.categories, [&](const CategoryRequest& request) {
    return request.definition.is_null() && definition_of(request, catalog)["device"].text() == "gpu";
  });
}

/// With no backend this machine would play the nodes, and they would seem to have passed.
void require_backend_for_named_nodes(const Arguments& arguments) {
  if (arguments.has("--backend") || arguments.has("--nodes")) return;
  for (const char* flag : {"--hosts", "--inventory", "--node-list"}) {
    if (arguments.has(flag))
      throw InvalidInput(
          fmt::format("{} names nodes, but nothing says how to reach them: give --backend ssh, slurm, "
                      "kubernetes or command; or --backend local to have this machine play them",
                      flag));
  }
}

/// Until they are surveyed, the nodes of a host list could all have the GPUs that a target asks for.
void presume_gpus(Cluster& cluster) {
  const auto labelled = [](const Node& node) {
    return node.labels.contains(kGpuPresentLabel) || node.labels.contains(kGpuProductLabel);
  };
  if (std::ranges::any_of(cluster.nodes(), labelled)) return;
  for (const Node& node : cluster.nodes()) cluster.find(node.name)->gpu_labels_unknown = true;
}

/// After the survey, a node stays in doubt if it was not reached, or has no GPU while others do.
void drop_presumption(Cluster& cluster) {
  const bool some_have_gpus =
      std::ranges::any_of(cluster.nodes(), [](const Node& node) { return node.gpus > 0; });
  for (const Node& node : cluster.nodes()) {
    if (node.gpus > 0 || (node.gpus == 0 && !some_have_gpus))
      cluster.find(node.name)->gpu_labels_unknown = false;
  }
}

std::set<std::string> ready_nodes(const Cluster& cluster) {
  std::set<std::string> ready;
  for (const Node& node : cluster.nodes()) {
    if (node.not_ready.empty()) ready.insert(node.name);
  }
  return ready;
}

/// The other nodes are no part of this run, tested or untested.
void target_idle_nodes(const std::set<std::string>& all_idle, Certification& certification,
                       const Cluster& cluster, Strings& warnings) {
  const std::vector<const Node*> targeted = select_nodes(cluster, certification.target);
  if (targeted.empty()) throw CouldNotTest(explain_empty_target(cluster, certification.target));
  Strings idle;
  for (const Node* node : targeted) {
    if (all_idle.contains(node->name)) idle.push_back(node->name);
  }
  if (idle.empty())
    throw CouldNotTest("no node is idle; " + targeted[0]->name + ", for one: " + targeted[0]->not_ready);
  certification.target.node_names = std::move(idle);
  ExpectedInventory& expected = certification.expected;
  if (expected.nodes.empty() && !expected.node_count) return;
  expected = {.gpu_product = expected.gpu_product};
  warnings.emplace_back("--when-idle does not check expectedInventory's nodes and nodeCount");
}

/// Filling the uplinks is otherwise left to the user only because it slows other people's jobs.
void saturate_uplinks_by_default(Certification& certification) {
  for (CategoryRequest& request : certification.categories) {
    Options options = effective_options(certification, request);
    if (!options.contains("saturateUplinks") &&
        options["testScale"].value.text() == name_of(Scale::kDiagnose) &&
        options["maxConcurrent"].value.integer() == 0)
      request.options["saturateUplinks"] = {.value = true, .origin = "a job that holds the whole cluster"};
  }
}

/// A run that needs only some nodes must not queue for all.
void let_scheduler_pick(Certification& certification, Backend& backend, const Cluster& cluster) {
  if (!certification.any_nodes) return;
  Certification unlimited = certification;
  unlimited.any_nodes.reset();
  Strings ready;
  for (const Node* node : select_fleet(unlimited, cluster).ready) ready.push_back(node->name);
  if (Strings picked = backend.pick(ready, *certification.any_nodes); picked.size() < ready.size())
    certification.target.node_names = std::move(picked);
}

/// Where the nodes are capped, one that turns out to be unfit makes room for another, which must be opened
/// too.
void open_backend(Certification certification, Backend& backend, Cluster& cluster) {
  certification.any_nodes.reset();
  std::set<std::string> opened;
  while (true) {
    Strings nodes;
    for (const Node* node : select_fleet(certification, cluster).ready) {
      if (opened.insert(node->name).second) nodes.push_back(node->name);
    }
    if (nodes.empty()) return;
    backend.open(nodes, cluster);
    drop_presumption(cluster);
  }
}

/// Those of its categories that check the cluster as a whole, for which no node need be opened.
std::vector<WorkflowSpec> resolve_checks(Certification certification, const Catalog& catalog,
                                         const Cluster& cluster) {
  std::erase_if(certification.categories, [&](const CategoryRequest& request) {
    return definition_of(request, catalog)["launch"].text() != name_of(LaunchKind::kCheck);
  });
  if (certification.categories.empty()) return {};
  return resolve_workflows(certification, catalog, cluster, false);
}

/// A manifest for a GPU cluster can be previewed on a laptop, where no node of the local backend would match.
bool wants_stand_ins(const Arguments& arguments, const Certification& certification, const Catalog& catalog,
                     const Cluster& cluster) {
  const bool nodes_given =
      std::ranges::any_of(Strings{"--backend", "--inventory", "--hosts", "--nodes", "--survey"},
                          [&](const std::string& flag) { return arguments.has(flag); });
  const bool asked = arguments.has("--gpu-arch") || arguments.has("--platform");
  if (asked && nodes_given)
    throw InvalidInput("--gpu-arch and --platform describe made-up nodes; real ones bring their own");
  const auto size = certification.options.find("nodesPerJob");
  const bool too_few =
      size != certification.options.end() && size->second.value.integer() > std::ssize(cluster.nodes());
  const bool needs_cluster =
      uses_gpus(certification, catalog) || too_few || select_nodes(cluster, certification.target).empty();
  return asked || (!nodes_given && needs_cluster);
}

Cluster stand_in_cluster(const Arguments& arguments, const Certification& certification) {
  constexpr int64_t kMostStandIns = 100'000;
  int64_t count = std::max(16, certification.expected.node_count.value_or(0));
  for (const CategoryRequest& request : certification.categories) {
    count = std::max(count, effective_options(certification, request)["nodesPerJob"].value.integer());
  }
  Target target = certification.target;
  if (target.node_names.empty()) target.node_names = expand_hostlist(join(certification.expected.nodes, ","));
  return Cluster(stand_in_nodes(target, std::min(count, kMostStandIns),
                                arguments.value("--gpu-arch", certification.expected.gpu_product),
                                arguments.value("--platform")));
}

void add_backend_doubts(const Backend& backend, WorkflowSpec& workflow) {
  for (const Cohort& cohort : workflow.cohorts) {
    // A doubt may quote the command.
    for (std::string& doubt :
         backend.doubts_about(Redactor().redact_settings(make_command(cohort.workload, {}))))
      workflow.before_launch.warnings.push_back(std::move(doubt));
  }
}

/// Outside Kubernetes each travels in a variable, which Linux holds to 128 KiB with its name.
void check_config_sizes(const WorkflowSpec& workflow) {
  constexpr size_t kLargest = size_t{127} << 10;
  for (const Cohort& cohort : workflow.cohorts) {
    for (const auto& [name, content] : cohort.workload.config) {
      if (content.size() > kLargest)
        throw InvalidInput("the config file '" + name +
                           "' is larger than 127 KiB; put it in a hostPath volume");
    }
  }
}

void take_images_from(const Mirror& mirror, WorkflowSpec& workflow) {
  for (Cohort& cohort : workflow.cohorts) {
    mirror.rewrite_images(cohort.workload);
    if (cohort.options.has("image")) cohort.options.set("image", cohort.workload.image);
  }
}

}  // namespace

std::vector<Parameter> run_parameters() {
  std::vector<Parameter> parameters = certification_parameters();
  for (Parameter& parameter : backend_parameters()) parameters.push_back(std::move(parameter));
  for (Parameter& parameter : cluster_flags()) parameters.push_back(std::move(parameter));
  for (Parameter& parameter : fabric_flags()) parameters.push_back(std::move(parameter));
  parameters.push_back(output_parameter());
  return parameters;
}

PreparedRun prepare_run(const Arguments& arguments, Contact contact, const Adjustment& adjust) {
  const Catalog catalog = load_catalog(arguments);
  Certification certification =
      read_request(arguments, catalog, default_category(arguments.value("--backend", "local")));
  if (adjust) adjust(arguments, certification);
  const Mirror mirror(arguments.value("--registry"));
  BackendConfig config = read_backend_config(arguments);
  if (contact == Contact::kOpenBackend) require_backend_for_named_nodes(arguments);
  // Several nodes on this machine would find each other on its GPUs.
  if (!arguments.has("--nodes") && uses_gpus(certification, catalog)) config.local_nodes = 1;

  PreparedRun prepared{.backend = is_on_kubernetes(arguments)
                                      ? make_kubernetes_preview(arguments, certification, config)
                                      : make_backend(config)};
  Backend& backend = *prepared.backend;
  const bool containers = backend.runs_containers() || arguments.has("--containers");
  Run& run = prepared.run;
  run.header = {.name = certification.name,
                .muster_version = std::string(version()),
                .backend = config.name,
                .simulated = backend.simulated(),
                .started = backend.now(),
                .deadline = certification.deadline,
                .warnings = check_options(certification, catalog, containers)};
  run.cluster = backend.inventory();
  if (!backend.simulated()) config.inventory.clear();
  run.header.backend_config = to_doc(config);
  if (!backend.simulated())
    run.header.backend_config.set(history::kEnvironmentKey, to_doc(network_settings()));
  const bool stand_ins = (contact == Contact::kNone || arguments.has("--survey")) &&
                         wants_stand_ins(arguments, certification, catalog, run.cluster);
  if (stand_ins) {
    run.cluster = stand_in_cluster(arguments, certification);
    run.header.warnings.emplace_back(
        "these nodes are made up to match the target; give --inventory to see the plan for real ones");
  }
  // The backend has marked the busy nodes as not ready, and the fabric is about to mark the degraded ones.
  const std::set<std::string> idle =
      config.slurm.when_idle ? ready_nodes(run.cluster) : std::set<std::string>();
  const std::optional<nvlink::FabricEvidence> nvlink = consult_fabric(arguments, run.header);
  if (nvlink) nvlink->prepare(run.cluster);
  if (backend.surveys_nodes()) presume_gpus(run.cluster);
  if (config.slurm.when_idle) target_idle_nodes(idle, certification, run.cluster, run.header.warnings);
  const std::vector<WorkflowSpec> checks = resolve_checks(certification, catalog, run.cluster);
  if (config.slurm.when_idle && !checks.empty())
    throw InvalidInput("--when-idle does not go with " + checks[0].category +
                       ", whose own jobs wait in the queue");
  prepared.backend = prepare_checks(
      std::move(prepared.backend), config,
      contact == Contact::kOpenBackend && !arguments.has("--survey") ? checks : std::vector<WorkflowSpec>(),
      arguments);
  if (contact == Contact::kOpenBackend && checks.size() < certification.categories.size()) {
    catch_interrupts();
    let_scheduler_pick(certification, backend, run.cluster);
    open_backend(certification, backend, run.cluster);
    if (backend.holds_whole_cluster()) saturate_uplinks_by_default(certification);
    run.header.queued = backend.queueing();
    if (run.header.queued) run.header.started += run.header.queued->time;
  } else if (!stand_ins && backend.surveys_nodes() && uses_gpus(certification, catalog)) {
    run.header.warnings.emplace_back(
        "a run first reads each node's GPUs, which can change the groups; --survey does so now");
  }
  for (WorkflowSpec& workflow : resolve_workflows(certification, catalog, run.cluster, containers)) {
    if (!is_on_kubernetes(arguments)) check_config_sizes(workflow);
    workflow.played = config.name == "local" && (config.local_nodes > 1 || !config.inventory_source.empty());
    take_images_from(mirror, workflow);
    if (nvlink) nvlink->explain(workflow);
    add_backend_doubts(*prepared.backend, workflow);
    run.workflows.push_back({.spec = std::move(workflow)});
  }
  return prepared;
}

}  // namespace muster::cli
