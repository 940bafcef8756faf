#include "cli/kubernetes_runs.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/kubernetes_backend.h"
#include "backends/kubernetes/preview.h"
#include "cli/backend_flags.h"
#include "cli/certification_flags.h"
#include "cli/cluster_flags.h"
#include "cli/fabric_flags.h"
#include "cli/kubernetes_following.h"
#include "cli/output.h"
#include "cli/past_runs.h"
#include "clients/kube/object.h"
#include "model/cluster/inventory.h"
#include "model/cluster/kubernetes_nodes.h"
#include "model/manifest/schedule.h"
#include "operator/crd/definition.h"
#include "operator/crd/runs.h"
#include "operator/runs/submission.h"
#include "run/history/only_failed.h"
#include "run/journal/state_folder.h"
#include "run/plan/option_checks.h"

namespace muster::cli {
namespace {

/// The latest if `name` is empty. KIND/NAME tells namesakes apart. A schedule stands for its last run.
Doc find_run_resource(const kube::Client& client, std::string name) {
  const size_t slash = name.find('/');
  const std::string wanted_kind = slash == std::string::npos ? "" : to_lower(name.substr(0, slash));
  name.erase(0, slash + 1);
  const kube::Selection selection{.ns = client.config().ns,
                                  .fields = name.empty() ? "" : "metadata.name=" + name};
  const auto age = [](const Doc& resource) { return resource["metadata"]["creationTimestamp"].text(); };
  Doc latest;
  for (const char* group : {crd::kGroup, crd::kNvcreGroup}) {
    for (const char* kind : {"Certification", "WorkloadRun"}) {
      if (!wanted_kind.empty() && !wanted_kind.starts_with(to_lower(kind))) continue;
      try {
        client.for_each(crd::kind_of(kind, group), selection, [&](Doc resource) {
          if (name.empty() && crd::is_scheduled(resource)) return;
          if (age(resource) > age(latest)) latest = std::move(resource);
        });
      } catch (const kube::ApiError& error) {
        // The user may be allowed to list only one of the kinds.
        if (!error.not_found() && error.status != 403) throw;
      }
    }
  }
  if (crd::is_scheduled(latest)) {
    const std::string last = latest["status"]["schedule"]["lastRun"].text();
    if (last.empty())
      throw CouldNotTest("the Certification {} has a schedule, and has started no run yet", name);
    return client.get(kube::kind_of(latest), {selection.ns, last});
  }
  if (!latest.is_null()) return latest;
  throw InvalidInput("the namespace {} has no Certification or WorkloadRun{} that you may read", selection.ns,
                     name.empty() ? "" : " named " + name);
}

kube::Kind served_kind(const kube::Client& client, const Doc& resource) {
  const std::string kind = resource["kind"].text();
  for (const char* group : {crd::kNvcreGroup, crd::kGroup}) {
    if (group != crd::kGroup && !resource["apiVersion"].text().starts_with(group)) continue;
    if (const auto served = client.discover(crd::kind_of(kind, group).api_version, kind)) return *served;
  }
  throw CouldNotTest("the cluster has no {}s; install muster with `muster setup install`", kind);
}

void submit_log_profiles(const kube::Client& client, const Certification& certification,
                         const kube::Kind& run_kind) {
  const kube::Kind kind = crd::kind_of("LogProfile", kube::api_group(run_kind.api_version));
  for (const Doc& given : certification.log_profiles) {
    Doc profile = kube::new_object(kind, kube::key_of(given));
    profile.set("spec", given["spec"]);
    const std::optional<Doc> stored = client.find(kind, kube::key_of(given));
    if (!stored) client.create_if_absent(kind, profile);
    if (stored && (*stored)["spec"] != given["spec"])
      throw InvalidInput("the cluster has another LogProfile named {}; rename yours",
                         kube::key_of(given).name);
  }
}

/// The same command again finds the run that it started, so long as that goes on.
Doc submit(const kube::Client& client, const Certification& certification, Doc resource) {
  const kube::Kind kind = served_kind(client, resource);
  resource.set("apiVersion", kind.api_version);
  const kube::Key key = kube::key_of(resource);
  try {
    submit_log_profiles(client, certification, kind);
    if (std::optional<Doc> created = client.create_if_absent(kind, resource)) return std::move(*created);
  } catch (const kube::ApiError& error) {
    if (error.status == 400 || error.status == 422) throw InvalidInput(error.what());
    throw;
  }
  Doc existing = client.get(kind, key);
  if (!crd::has_ended(existing) && !kube::is_deleting(existing) && existing["spec"] == resource["spec"])
    return existing;
  throw InvalidInput(
      "the {0} {1} exists already. Give another --name, or delete it; `muster report --backend "
      "kubernetes -n {2} {3}` prints its report",
      kind.name, key.text(), key.ns, key.name);
}

/// A run's name in the cluster, given that or the id of this machine's copy of it.
std::string certification_named(const std::string& given) {
  const Strings ids = StateFolder::from_environment().run_ids();
  if (!contains(ids, given)) return given;
  const RunHeader header = load_stored_run(given).header;
  if (!header.traits().on_kubernetes())
    throw InvalidInput("--baseline: run {} was not on Kubernetes, so the operator cannot read it", given);
  return header.name;
}

/// --only-failed names a stored run, which the cluster may no longer have. So the resource spells out what is
/// left.
void narrow_from_copy(const Arguments& arguments, RunRequest& request) {
  narrow_by_flags(arguments, request);
  history::spell_out_narrowed(request.failed.value(), request.certification);
}

std::pair<kube::Client, Doc> submit_by_flags(const Arguments& arguments, const Adjustment& adjust) {
  const Catalog catalog = load_catalog(arguments);
  RunRequest request{.certification = chosen_certification(arguments, catalog, adjust)};
  Certification& certification = request.certification;
  if (arguments.has("--baseline"))
    certification.earlier.baseline = certification_named(certification.earlier.baseline);
  if (arguments.has("--only-failed")) narrow_from_copy(arguments, request);
  check_options(certification, catalog, true);
  if (!arguments.has("--name") && !certification.manifest["metadata"].has("name")) {
    std::string stamp = to_lower(format_time(current_time()));
    std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
    certification.name += "-" + stamp;
  }
  Doc resource = runs::resource_for(certification);
  const kube::Client client = connect_to_cluster(arguments);
  if (arguments.has("--namespace") || !resource["metadata"].has("namespace"))
    kube::at(resource, {"metadata", "namespace"}) = client.config().ns;
  if (!arguments.has("--quiet")) {
    for (const std::string& warning : certification.warnings) {
      if (!warning.ends_with(kScheduleIgnored)) print_notice("warning: ", warning);
    }
  }
  return {client, submit(client, certification, std::move(resource))};
}

}  // namespace

kube::Client connect_to_cluster(const Arguments& arguments) {
  return kube::Client(kube::load_config(chosen_cluster(arguments)));
}

std::vector<Parameter> kubernetes_run_parameters() {
  return {{.names = "--timeout",
           .value_name = "TIME",
           .help = "Stop waiting, and leave the run going on",
           .group = "Kubernetes"}};
}

void check_kubernetes_flags(const Arguments& arguments) {
  for (const char* flag : {"--kubeconfig", "--context", "--as", "--namespace", "--timeout"}) {
    if (arguments.has(flag) && !is_on_kubernetes(arguments))
      throw InvalidInput("{} is for --backend kubernetes", flag);
  }
}

std::unique_ptr<Backend> make_kubernetes_preview(const Arguments& arguments,
                                                 const Certification& certification,
                                                 const BackendConfig& config) {
  const std::string ns = certification.manifest["metadata"]["namespace"].text();
  kubernetes::RunScope site{.ns = arguments.value("--namespace", ns.empty() ? "default" : ns),
                            .prefix = kube::dns_label(certification.name, 24),
                            .taints = certification.target.taint_selectors,
                            .probe_image = "(the operator's image)",
                            .privileged = true};
  return std::make_unique<kubernetes::DescribingBackend>(std::move(site), [arguments, config] {
    if (!config.inventory.empty()) return read_inventory(config.inventory, config.inventory_source);
    return read_cluster(
        [&](const auto& visit) { connect_to_cluster(arguments).for_each(kube::kNodes, {}, visit); });
  });
}

Run run_on_kubernetes(const Arguments& arguments, const Adjustment& adjust) {
  const auto [client, stored] = submit_by_flags(arguments, adjust);
  return await_run(client, stored, arguments);
}

int execute_on_kubernetes(const Arguments& arguments, const Adjustment& adjust) {
  read_backend_config(arguments);
  for (const Parameter& flag : fabric_flags()) {
    if (arguments.has(flag.names) && flag.names != kFabricFlags.address)
      throw InvalidInput(flag.names + " is for the operator, which asks the partition controller");
  }
  for (const char* flag : {"--inventory", "--hosts", "--registry"}) {
    if (arguments.has(flag))
      throw InvalidInput("{} is not for a run on Kubernetes, whose nodes and images the operator finds",
                         flag);
  }
  const std::optional<Duration> timeout = duration_flag(arguments, "--timeout");
  if (arguments.has("--resume")) {
    const kube::Client client = connect_to_cluster(arguments);
    return follow_run(client, find_run_resource(client, arguments.value("--resume")), timeout, arguments);
  }
  const auto [client, stored] = submit_by_flags(arguments, adjust);
  if (!crd::is_scheduled(stored)) return follow_run(client, stored, timeout, arguments);
  print_notice(
      "", fmt::format("the Certification {} is scheduled, and has tested nothing yet. Its next time is {}",
                      kube::key_of(stored).text(),
                      format_time(Schedule(stored["spec"]["schedule"].text()).next_after(current_time()))));
  return kExitPassed;
}

int report_from_kubernetes(const Arguments& arguments, const std::string& name) {
  const kube::Client client = connect_to_cluster(arguments);
  return print_run_as_it_stands(client, find_run_resource(client, name), arguments);
}

}  // namespace muster::cli
