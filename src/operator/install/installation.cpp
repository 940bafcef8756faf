#include "operator/install/installation.h"

#include <fmt/core.h>

#include <algorithm>

#include "clients/kube/access.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"
#include "operator/crd/runs.h"
#include "operator/install/definitions.h"

namespace muster::install {
namespace {

const std::string kOperatorLabels = std::string(crd::kOursSelector) + ",app.kubernetes.io/component=operator";

std::string flag_value(const Doc& container, const std::string& flag, std::string otherwise) {
  for (const Doc& word : container["args"].items()) {
    if (word.text().starts_with(flag + "=")) otherwise = word.text().substr(flag.size() + 1);
  }
  return otherwise;
}

void note_definitions(const kube::Client& client, Installation& found) {
  Strings missing;
  Strings different;
  // Another release may have kinds that this one does not know.
  std::map<std::string, Doc> schemas;
  const auto schema_of = [](const Doc& definition) {
    return definition["spec"]["versions"].items().at(0)["schema"];
  };
  client.for_each(kube::kDefinitions, {.labels = crd::kOursSelector}, [&](const Doc& stored) {
    found.definitions.push_back(kube::key_of(stored).name);
    schemas[found.definitions.back()] = schema_of(stored);
  });
  for (const Doc& manifest : all_manifests(true)) {
    const std::string name = kube::key_of(manifest).name;
    if (schemas.contains(name)) {
      if (schemas[name] != schema_of(manifest)) different.push_back(name);
    } else if (manifest["spec"]["group"].text() == crd::kGroup) {
      missing.push_back(name);
    }
  }
  if (!missing.empty()) found.problems.push_back("definitions are missing: " + join(missing, ", "));
  if (!different.empty())
    found.warnings.push_back("definitions are those of another release of muster: " + join(different, ", "));
}

/// Helm keeps each revision's outcome in the labels of a Secret.
void note_release(const kube::Client& client, const Operator& one, Installation& found) {
  Doc latest;
  const auto revision = [](const Doc& labels) { return parse_int(labels["version"].text()); };
  try {
    client.for_each(kube::kSecrets, {one.ns, "owner=helm,name=" + one.release}, [&](const Doc& secret) {
      if (revision(secret["metadata"]["labels"]) > revision(latest)) latest = secret["metadata"]["labels"];
    });
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
    found.warnings.push_back(fmt::format("cannot see how Helm fared in {}: {}", one.ns, error.what()));
  }
  if (latest.is_null() || latest["status"].text() == "deployed") return;
  found.problems.push_back(fmt::format("revision {} of the Helm release in {} is {}",
                                       latest["version"].text(), one.ns, latest["status"].text()));
}

void note_policy(const kube::Client& client, const Operator& one, Installation& found) {
  const kube::Kind policies{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy",
                            "validatingadmissionpolicies", false};
  try {
    if (!client
             .list(policies,
                   {.labels = std::string(crd::kOursSelector) + ",app.kubernetes.io/instance=" + one.release})
             .empty())
      return;
  } catch (const kube::ApiError& error) {
    if (error.status == 403) return;
    if (!error.not_found()) throw;
  }
  found.warnings.push_back(
      fmt::format("the operator in {} has no admission policy (it needs Kubernetes 1.30), so a run can mount "
                  "its namespace's Secrets; let only those create runs who may create pods",
                  one.ns));
}

/// From the bindings of the chart's role for runs. One who may not list them is told nothing against any
/// namespace.
Strings namespaces_of(const kube::Client& client, const Operator& one) {
  Strings namespaces;
  try {
    for (const kube::Kind& kind :
         {kube::Kind{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false},
          kube::Kind{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"}}) {
      client.for_each(kind, {}, [&](const Doc& binding) {
        const auto is_it = [&](const Doc& subject) {
          return subject["namespace"].text() == one.ns &&
                 subject["name"].text() + "-runs" == binding["roleRef"]["name"].text();
        };
        if (std::ranges::any_of(binding["subjects"].items(), is_it))
          namespaces.push_back(kind.namespaced ? kube::key_of(binding).ns : "*");
      });
    }
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
    return {"*"};
  }
  return namespaces;
}

/// A pod that is on its way out may still hold the lease.
std::string leader_among(const std::vector<Doc>& pods, const std::string& holder) {
  const auto leads = [&](const Doc& pod) {
    return kube::key_of(pod).name == holder && !kube::is_deleting(pod);
  };
  return std::ranges::any_of(pods, leads) ? holder : "";
}

void for_each_run(const kube::Client& client, const Installation& installation, const Strings& kinds,
                  const std::function<void(const kube::Kind&, const Doc&)>& visit) {
  for (const char* group : {crd::kGroup, crd::kNvcreGroup}) {
    for (const std::string& name : kinds) {
      const kube::Kind kind = crd::kind_of(name, group);
      if (contains(installation.definitions, kind.plural + "." + group))
        client.for_each(kind, {}, [&](const Doc& run) { visit(kind, run); });
    }
  }
}

bool is_served(const Installation& installation, const std::string& ns) {
  return std::ranges::any_of(installation.operators,
                             [&](const Operator& one) { return one.ready > 0 && one.serves(ns); });
}

}  // namespace

std::string pod_trouble(const Doc& pod, Time now) {
  if (kube::is_deleting(pod)) return "";
  if (const std::string unplaced = kube::find_condition(pod, "PodScheduled")["message"].text();
      !unplaced.empty())
    return "has no node: " + unplaced;
  for (const Doc& container : pod["status"]["containerStatuses"].items()) {
    const Doc& last = container["lastState"]["terminated"];
    const auto restarts = static_cast<size_t>(container["restartCount"].integer());
    // One restart may be a lost lease. Memory that ran out once will again.
    const bool unstable = last["reason"].text() == "OOMKilled" || restarts > 1;
    if (unstable && kube::parse_time(last["finishedAt"].text()) > now - std::chrono::minutes(15)) {
      return std::string(
          trim(fmt::format("has had {}, the last at {}: {} {}", count_of(restarts, "restart"),
                           last["finishedAt"].text(), last["reason"].text(), last["message"].text())));
    }
    const Doc& waiting = container["state"]["waiting"];
    if (waiting.has("message"))
      return fmt::format("waits: {}: {}", waiting["reason"].text(), waiting["message"].text());
  }
  return "";
}

std::vector<Operator> find_operators(const kube::Client& client, const std::string& ns) {
  std::vector<Operator> operators;
  for (const Doc& deployment : client.list(kube::kDeployments, {ns, kOperatorLabels})) {
    if (kube::is_deleting(deployment)) continue;
    const Doc& container = deployment["spec"]["template"]["spec"]["containers"].items().at(0);
    const kube::Key lease{kube::key_of(deployment).ns, flag_value(container, "--lease", "muster-operator")};
    operators.push_back(
        {.ns = lease.ns,
         .release = deployment["metadata"]["labels"]["app.kubernetes.io/instance"].text(),
         .image = container["image"].text(),
         .replicas = deployment["spec"]["replicas"].integer(),
         .ready = deployment["status"]["readyReplicas"].integer(),
         .leader = client.find(kube::kLeases, lease).value_or(Doc())["spec"]["holderIdentity"].text(),
         .watched_namespace = flag_value(container, "--watch-namespace", "")});
  }
  return operators;
}

std::string operator_image(const kube::Client& client) {
  try {
    for (const Operator& installed : find_operators(client, "")) return installed.image;
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
  }
  return "";
}

Installation survey(const kube::Client& client, const std::string& ns) {
  Installation found{.operators = find_operators(client, ns)};
  note_definitions(client, found);
  if (found.operators.empty())
    found.problems.push_back("no operator is installed" + (ns.empty() ? "" : " in " + ns));
  for (Operator& one : found.operators) {
    const std::vector<Doc> pods = client.list(kube::kPods, {one.ns, kOperatorLabels});
    one.leader = leader_among(pods, one.leader);
    one.namespaces = namespaces_of(client, one);
    if (one.ready == 0)
      found.problems.push_back(fmt::format("no pod of the operator in {} is ready", one.ns));
    for (const Doc& pod : pods) {
      if (const std::string trouble = pod_trouble(pod, current_time()); !trouble.empty())
        found.problems.push_back(fmt::format("the pod {} {}", kube::key_of(pod).text(), trouble));
    }
    note_release(client, one, found);
    note_policy(client, one, found);
    if (found.operators.size() > 1 && one.watched_namespace.empty()) {
      found.problems.push_back(
          fmt::format("the operator in {} acts everywhere, and is not the only one", one.ns));
    }
  }
  for_each_run(client, found, {"Certification", "WorkloadRun"}, [&](const kube::Kind& kind, const Doc& run) {
    if (!crd::has_ended(run) && !crd::is_scheduled(run))
      found.active_runs.push_back(kind.name + " " + kube::key_of(run).text());
    const std::string own = kube::key_of(run).ns;
    const auto neglects = [&](const Operator& one) {
      return one.watched_namespace.empty() && !one.serves(own);
    };
    const std::string warning = "runs are waiting, but " + kube::ServedNamespaces::advice(own);
    if (!crd::has_ended(run) && std::ranges::any_of(found.operators, neglects) &&
        !contains(found.warnings, warning))
      found.warnings.push_back(warning);
  });
  return found;
}

void delete_runs(const kube::Client& client, const Installation& installation, Duration patience) {
  for (const Time deadline = current_time() + patience;; kube::pause_for(Duration(500), {})) {
    Strings left;
    // Workflows and Jobs have finalizers too, which would keep their definitions for ever.
    for_each_run(client, installation, {"Certification", "WorkloadRun", "Workflow", "Job"},
                 [&](const kube::Kind& kind, const Doc& run) {
                   const kube::Key key = kube::key_of(run);
                   if (!kube::is_deleting(run)) client.remove(kind, key);
                   left.push_back(kind.name + " " + key.text());
                   if (is_served(installation, key.ns)) return;
                   // Without the finalizer, the run's pods are deleted with it.
                   for (const Doc& finalizer : run["metadata"]["finalizers"].items()) {
                     if (contains(finalizer.text(), crd::kGroup))
                       client.set_finalizer(kind, key, finalizer.text(), false);
                   }
                 });
    if (left.empty()) return;
    if (current_time() > deadline) throw CouldNotTest("still being deleted: " + join(left, ", "));
  }
}

void delete_own_state(const kube::Client& client, const std::string& ns) {
  client.remove(kube::kConfigMaps, {ns, "muster-convictions"});
  client.remove(kube::kSecrets, {ns, "muster-journal-key"});
  client.remove(kube::kLeases, {ns, "muster-operator"});
}

void await_removal(const kube::Client& client, const Operator& removed, Duration patience) {
  const Time give_up = current_time() + patience;
  const std::string labels =
      fmt::format("{},app.kubernetes.io/instance={}", kOperatorLabels, removed.release);
  while (!client.list(kube::kDeployments, {removed.ns, labels}).empty()) {
    if (current_time() > give_up)
      throw CouldNotTest("the operator in {} has not stopped within {}", removed.ns,
                         format_duration(patience));
    kube::pause_for(std::chrono::milliseconds(200), {});
  }
}

}  // namespace muster::install
