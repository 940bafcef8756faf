#include "operator/preflight/map_objects.h"

#include <fmt/core.h>

#include "base/bytes/bytes.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "formats/doc/write.h"
#include "operator/crd/definition.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {
namespace {

/// A ConfigMap holds 1 MiB, and etcd takes 1.5 MiB.
constexpr size_t kMostMapBytes = 1'000'000;

Doc gang_object(const kube::Kind& kind, const kube::Key& key, const kube::Key& gang, const Doc& owner) {
  Doc object = kube::new_object(kind, key);
  Doc& metadata = kube::at(object, {"metadata"});
  metadata.add("labels", Doc::object({{kMapLabel, gang.name}}));
  metadata.add("ownerReferences", Doc::array({owner}));
  return object;
}

}  // namespace

Doc owner_of_gang(const Doc& pod, const Membership& membership) {
  const Doc& owner = membership.owner;
  if (owner.is_null())
    return Doc::object({{"apiVersion", "v1"},
                        {"kind", "Pod"},
                        {"name", kube::key_of(pod).name},
                        {"uid", kube::uid_of(pod)}});
  return Doc::object({{"apiVersion", owner["apiVersion"]},
                      {"kind", owner["kind"]},
                      {"name", owner["name"]},
                      {"uid", owner["uid"]}});
}

Doc config_map_for(const kube::Key& gang, const GroupMap& map, const Doc& owner) {
  Doc object = gang_object(kube::kConfigMaps, {gang.ns, config_map_of(gang.name)}, gang, owner);
  std::string text = to_json(map_to_doc(map)) + "\n";
  Doc& annotations = kube::at(object, {"metadata", "annotations"});
  annotations.add(kRevisionAnnotation, fmt::format("{:016x}", stable_hash(text)));
  annotations.add(kAttemptAnnotation, map.attempt);
  annotations.add(kCompleteAnnotation, map.awaited.empty() ? "true" : "false");
  if (text.size() <= kMostMapBytes) {
    kube::at(object, {"data"}).add(kMapFile, std::move(text));
    return object;
  }
  const std::string packed = gzip(text);
  if (packed.size() > kMostMapBytes)
    return config_map_for(gang,
                          {.gang = map.gang,
                           .attempt = map.attempt,
                           .obstacle = fmt::format(
                               "the map takes {} bytes gzipped, more than a ConfigMap holds", packed.size())},
                          owner);
  kube::at(object, {"binaryData"}).add(fmt::format("{}.gz", kMapFile), to_base64(packed));
  return object;
}

kube::Key group_map_key(const kube::Key& gang, const std::string& attempt) {
  return {gang.ns, gang.name + "-" + kube::dns_label(attempt.empty() ? "unmapped" : attempt, 15)};
}

Doc group_map_for(const kube::Key& gang, const GroupMap& map, const Doc& owner) {
  Doc object = gang_object(crd::kind_of("GroupMap"), group_map_key(gang, map.attempt), gang, owner);
  Doc spec = map_to_doc(map);
  if (!map.roster.members.empty()) spec.add("pods", map.roster.members.size());
  for (const char* part : {"kinds", "members"}) {
    if (to_json(spec).size() <= kMostMapBytes) break;
    spec.erase(part);
    spec.set("abridged", true);
  }
  object.add("spec", std::move(spec));
  return object;
}

}  // namespace muster::preflight
