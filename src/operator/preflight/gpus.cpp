#include "operator/preflight/gpus.h"

#include <algorithm>

#include "base/error.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {
namespace {

/// The `devices` of one of the pod's claims, or null.
Doc claimed_devices(const Doc& claim, const ObjectLookup& lookup) {
  const bool from_template = claim.has("resourceClaimTemplateName");
  const std::string name = claim[from_template ? "resourceClaimTemplateName" : "resourceClaimName"].text();
  for (const std::string version : {"v1", "v1beta2", "v1beta1"}) {
    const Doc object = lookup(
        {"resource.k8s.io/" + version, from_template ? "resourceclaimtemplates" : "resourceclaims", name});
    if (!object.is_null()) return (from_template ? object["spec"]["spec"] : object["spec"])["devices"];
  }
  return {};
}

void add_gpus(MainContainer& container, int64_t count) {
  container.gpus =
      static_cast<int>(std::min<int64_t>(container.gpus + std::clamp<int64_t>(count, 0, 4096), 4096));
}

void add_requests(const Doc& devices, const std::string& only, const GpuNames& names,
                  MainContainer& container) {
  for (const Doc& request : devices["requests"].items()) {
    if (!only.empty() && request["name"].text() != only) continue;
    const Doc::Array& choices = request["firstAvailable"].items();
    // v1beta1 has no `exactly`.
    const Doc& wanted = !choices.empty() ? choices[0] : request.has("exactly") ? request["exactly"] : request;
    if (!contains(names.device_classes, wanted["deviceClassName"].text())) continue;
    if (wanted["allocationMode"].text() == "All") {
      container.all_gpus = true;
    } else {
      add_gpus(container, wanted["count"].integer(1));
    }
  }
}

MainContainer gpus_of_container(const Doc& pod, size_t index, const GpuNames& names,
                                const ObjectLookup& lookup) {
  MainContainer container{.index = index};
  const Doc& resources = pod["spec"]["containers"].items()[index]["resources"];
  for (const std::string& name : names.resources)
    add_gpus(
        container,
        parse_int(resources[resources["limits"].has(name) ? "limits" : "requests"][name].text()).value_or(0));
  for (const Doc& use : resources["claims"].items()) {
    const Doc devices =
        claimed_devices(item_named(pod["spec"]["resourceClaims"], use["name"].text()), lookup);
    if (devices.is_null()) container.unread_claim = use["name"].text();
    add_requests(devices, use["request"].text(), names, container);
  }
  return container;
}

}  // namespace

MainContainer main_container(const Doc& pod, const GpuNames& names, const ObjectLookup& lookup) {
  const Doc::Array& containers = pod["spec"]["containers"].items();
  const Doc* chosen = pod["metadata"]["annotations"].find(kContainerAnnotation);
  const auto weight = [](const MainContainer& each) {
    return std::tuple(each.all_gpus, each.gpus, each.may_have_gpus());
  };
  MainContainer best;
  Strings known;
  for (size_t index = 0; index < containers.size(); ++index) {
    known.push_back(containers[index]["name"].text());
    if (chosen != nullptr && chosen->text() != known.back()) continue;
    MainContainer container = gpus_of_container(pod, index, names, lookup);
    if (chosen != nullptr) return container;
    if (weight(container) > weight(best)) best = std::move(container);
  }
  if (chosen != nullptr)
    throw InvalidInput("{}: there is no container '{}'; {}", kContainerAnnotation, printable(chosen->text()),
                       suggest(chosen->text(), known));
  return best;
}

}  // namespace muster::preflight
