#include "model/catalog/mirror.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/text.h"

namespace muster {
namespace {

/// Docker's rule for telling a registry from the first part of a path on Docker Hub.
bool is_registry_host(std::string_view part) {
  return part == "localhost" || part.find_first_of(".:") != std::string_view::npos || part != to_lower(part);
}

}  // namespace

Mirror::Mirror(std::string_view address) {
  if (address.empty()) return;
  static const RE2 shape(
      R"((?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?(?:/[a-z0-9]+(?:[._-]+[a-z0-9]+)*)*/?)");
  if (!RE2::FullMatch(address, shape)) {
    throw InvalidInput(
        "--registry: expected HOST[:PORT][/PREFIX], with no scheme and the prefix in lower case, found '{}'",
        address);
  }
  if (const std::string_view host = address.substr(0, address.find('/')); !is_registry_host(host)) {
    throw InvalidInput(
        "--registry: '{0}' would be taken for an account on Docker Hub; add a domain or a port, "
        "or write docker.io/{0}",
        host);
  }
  prefix_ = fmt::format("{}{}", address, address.ends_with('/') ? "" : "/");
}

std::string Mirror::rewrite(std::string_view image) const {
  if (image.empty() || image.starts_with(prefix_)) return std::string(image);
  std::string_view host = "docker.io";
  if (const size_t slash = image.find('/');
      slash != std::string_view::npos && is_registry_host(image.substr(0, slash))) {
    host = image.substr(0, slash);
    image.remove_prefix(slash + 1);
  }
  const bool official = (host == "docker.io" || host == "index.docker.io") && !contains(image, "/");
  return fmt::format("{}{}{}", prefix_, official ? "library/" : "", image);
}

void Mirror::rewrite_images(Workload& workload) const {
  workload.image = rewrite(workload.image);
  Doc::Array containers = workload.pod["initContainers"].items();
  if (containers.empty()) return;
  for (Doc& container : containers) container.set("image", rewrite(container["image"].text()));
  workload.pod.set("initContainers", Doc::array(std::move(containers)));
}

}  // namespace muster
