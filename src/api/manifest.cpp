#include "api/manifest.h"

#include <fmt/core.h>

#include "base/error.h"
#include "doc/parse.h"

namespace muster {
namespace {

std::string manifest_name(const Doc& manifest) { return manifest["metadata"]["name"].text(); }

/// `kubectl get` wraps what it prints in a List.
std::vector<Doc> unwrap_lists(std::vector<Doc> documents) {
  std::vector<Doc> manifests;
  for (Doc& document : documents) {
    for (const Doc& item : document["items"].items()) manifests.push_back(item);
    if (!document.has("items")) manifests.push_back(std::move(document));
  }
  return manifests;
}

const Doc& choose_manifest(const std::vector<const Doc*>& runnable, std::string_view source,
                           const std::string& name) {
  if (runnable.size() == 1) return *runnable[0];
  Strings names;
  for (const Doc* manifest : runnable) {
    if (!name.empty() && manifest_name(*manifest) == name) return *manifest;
    names.push_back(manifest_name(*manifest));
  }
  throw InvalidInput(
      fmt::format("{} holds {} runs; choose one with --name: {}", source, names.size(), join(names, ", ")));
}

}  // namespace

Certification read_manifest(std::string_view text, std::string_view source, const std::string& name) {
  const Strings kinds = {"Certification", "LogProfile"};
  const std::vector<Doc> manifests = unwrap_lists(parse_documents(text, source));
  std::vector<const Doc*> runnable;
  std::vector<Doc> log_profiles;
  Strings skipped;
  for (const Doc& manifest : manifests) {
    const std::string kind = manifest["kind"].text();
    const std::string version = manifest["apiVersion"].text();
    if (kind == "LogProfile") {
      log_profiles.push_back(manifest);
    } else if (kind.empty() || contains(kinds, kind)) {
      runnable.push_back(&manifest);
    } else if (version.empty() || version.starts_with("muster.dev/") ||
               contains(version, "cre.nvidia.com/")) {
      throw InvalidInput(fmt::format("{}: unknown kind '{}'; {}", place(source, manifest["kind"].line()),
                                     kind, suggest(kind, kinds)));
    } else {
      skipped.push_back(fmt::format("{}: the {} is not applied; muster runs only its own kinds",
                                    place(source, manifest.line()), kind));
    }
  }
  if (runnable.empty()) throw InvalidInput(fmt::format("{} holds no Certification", source));
  const Doc& manifest = choose_manifest(runnable, source, name);
  Certification certification = read_certification(manifest, source);
  if (!manifest_name(manifest).empty()) certification.name = manifest_name(manifest);
  certification.log_profiles = std::move(log_profiles);
  certification.warnings.insert(certification.warnings.end(), skipped.begin(), skipped.end());
  return certification;
}

}  // namespace muster
