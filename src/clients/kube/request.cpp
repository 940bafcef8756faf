#include "clients/kube/request.h"

#include <fmt/core.h>

#include "base/encoding.h"

namespace muster::kube {

std::string path_of(const Kind& kind, const Key& key, std::string_view part) {
  const auto segment = [](const std::string& name) {
    if (name == "." || name == ".." || name.find('/') != std::string::npos)
      throw ApiError(400, "BadRequest", fmt::format("'{}' cannot name a Kubernetes object", name));
    return "/" + escape_url(name);
  };
  std::string path = (kind.api_version == "v1" ? "/api/" : "/apis/") + kind.api_version;
  if (kind.namespaced && !key.ns.empty()) path += "/namespaces" + segment(key.ns);
  path += "/" + kind.plural;
  if (!key.name.empty()) path += segment(key.name);
  if (!part.empty()) path.append("/").append(part);
  return path;
}

}  // namespace muster::kube
