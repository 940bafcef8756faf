#include "backends/kubernetes/run_scope.h"

#include <fmt/core.h>

#include "clients/kube/object.h"
#include "formats/doc/fields.h"

namespace muster::kubernetes {

std::string RunScope::name_for(const std::string& purpose) const {
  // A pod's host name is this, a dash and up to five digits.
  return kube::dns_label(prefix + "-" + purpose, 57);
}

std::string RunScope::name_for(const std::string& job, int attempt) const {
  return name_for(attempt > 1 ? fmt::format("{}-a{}", job, attempt) : job);
}

Doc RunScope::new_object(const kube::Kind& kind, const std::string& name) const {
  Doc object = kube::new_object(kind, {ns, name});
  kube::at(object, {"metadata", "labels"}) =
      Doc::object({{kRunLabel, id}, {"app.kubernetes.io/managed-by", "muster"}});
  return object;
}

RunScope site_of(const Doc& resource) {
  const kube::Key key = kube::key_of(resource);
  const std::string uid = kube::uid_of(resource);
  // The uid keeps a rerun's objects apart from those of its namesake that are still going.
  return {.ns = key.ns,
          .owner = Doc::object(
              {{"apiVersion", resource["apiVersion"]},
               {"kind", resource["kind"]},
               {"metadata", Doc::object({{"name", key.name}, {"namespace", key.ns}, {"uid", uid}})}}),
          .id = uid,
          .prefix = kube::dns_label(key.name, 24) + "-" + uid.substr(0, 6),
          .taints = from_doc<std::vector<Taint>>(resource["spec"]["target"]["taintSelectors"])};
}

}  // namespace muster::kubernetes
