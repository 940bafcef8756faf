#include "backends/kubernetes/rights.h"

#include <fmt/core.h>

#include "backends/kubernetes/blueprint.h"

namespace muster::kubernetes {
namespace {

// Where it can, this lists what is allowed: Kubernetes adds new powers with each release.

void allow_only(const Doc& record, const Strings& allowed, const std::string& what, Strings& causes) {
  for (const auto& [key, value] : record.members()) {
    if (!value.is_null() && !contains(allowed, key)) causes.push_back(fmt::format("{} has {}", what, key));
  }
}

void check_volume(const Doc& volume, Strings& causes) {
  const std::string what = "the volume " + volume["name"].text();
  allow_only(volume,
             {"name", "configMap", "secret", "emptyDir", "downwardAPI", "projected", "persistentVolumeClaim",
              "ephemeral"},
             what, causes);
  for (const Doc& source : volume["projected"]["sources"].items())
    allow_only(source, {"configMap", "secret", "downwardAPI"}, what, causes);
  allow_only(volume["ephemeral"]["volumeClaimTemplate"]["spec"],
             {"accessModes", "resources", "storageClassName", "volumeMode", "dataSource"}, what, causes);
}

void check_container(const Doc& container, Strings& causes) {
  const std::string what = "the container " + container["name"].text();
  Doc context = container["securityContext"];
  if (!context["privileged"].boolean(true)) context.erase("privileged");
  if (context["seccompProfile"]["type"].text() == "RuntimeDefault") context.erase("seccompProfile");
  allow_only(context,
             {"runAsUser", "runAsGroup", "runAsNonRoot", "readOnlyRootFilesystem", "allowPrivilegeEscalation",
              "capabilities"},
             what, causes);
  for (const Doc& capability : context["capabilities"]["add"].items())
    causes.push_back(fmt::format("{} adds the capability {}", what, capability.text()));
  for (const Doc& port : container["ports"].items())
    allow_only(port, {"name", "containerPort", "protocol"}, what, causes);
  // The kubelet makes these calls from the node's own network.
  for (const Doc* handler :
       {&container["lifecycle"]["postStart"], &container["lifecycle"]["preStop"], &container["livenessProbe"],
        &container["readinessProbe"], &container["startupProbe"]}) {
    if ((*handler)["httpGet"].has("host") || (*handler)["tcpSocket"].has("host"))
      causes.push_back(what + " has the kubelet call another host");
  }
}

}  // namespace

void refuse_privileges(const Doc& pod, const RunScope& site) {
  const std::string& ns = site.ns;
  Strings causes;
  for (const Doc& volume : pod["spec"]["volumes"].items()) check_volume(volume, causes);
  for (const char* list : {"initContainers", "containers"}) {
    for (const Doc& container : pod["spec"][list].items()) check_container(container, causes);
  }
  if (pod["spec"]["hostNetwork"].boolean()) causes.emplace_back("the pod has the host's network");
  for (const auto& [key, value] : pod["metadata"]["annotations"].members()) {
    // The first gives a container the node's devices, and the second lifts its confinement.
    if (key.starts_with("devices.gke.io/") || key.starts_with("container.apparmor."))
      causes.push_back("the pod has the annotation " + key);
  }
  const std::string networks = pod["metadata"]["annotations"][kNetworksAnnotation].text();
  for (std::string_view network : split(networks, ',')) {
    if (network.starts_with(ns + "/")) network.remove_prefix(ns.size() + 1);
    // Multus also reads JSON here, which can name a namespace without a slash.
    if (network.find_first_of("/[{\"") != std::string_view::npos)
      causes.push_back(fmt::format("the network {} is not one of this namespace", network));
  }
  if (causes.empty()) return;
  throw Forbidden(fmt::format("{}. {}", join(causes, "; "), way_to_privileges(site)));
}

std::string way_to_privileges(const RunScope& site) {
  if (site.restricted || site.baseline) {
    return fmt::format(
        "That needs a privileged namespace, and {} is labelled pod-security.kubernetes.io/enforce={}: an "
        "admin can change that to privileged",
        site.ns, site.restricted ? "restricted" : "baseline");
  }
  return fmt::format(
      "That needs a privileged namespace: an admin can start the operator with --allow-privileged {}, or "
      "label the namespace pod-security.kubernetes.io/enforce=privileged",
      site.ns);
}

}  // namespace muster::kubernetes
