#include "model/manifest/manifest.h"

#include <fmt/core.h>

#include "formats/doc/parse.h"
#include "logs/log_profile.h"
#include "model/manifest/workload_run.h"

namespace muster {
namespace {

std::string manifest_name(const Doc& manifest) { return manifest["metadata"]["name"].text(); }

const Doc& choose_manifest(const std::vector<const Doc*>& runnable, std::string_view source,
                           const std::string& name) {
  if (runnable.size() == 1) return *runnable[0];
  Strings names;
  for (const Doc* manifest : runnable) {
    if (!name.empty() && manifest_name(*manifest) == name) return *manifest;
    names.push_back(manifest_name(*manifest));
  }
  throw InvalidInput("{} holds {} runs; choose one with --name: {}", source, names.size(), join(names, ", "));
}

bool is_runnable(const Doc& manifest, std::string_view source) {
  const Strings kinds = {"Certification", "WorkloadRun", "LogProfile"};
  const std::string kind = manifest["kind"].text();
  const std::string version = manifest["apiVersion"].text();
  if (kind.empty() || contains(kinds, kind)) return kind != "LogProfile";
  if (version.empty() || version.starts_with("muster.dev/") || contains(version, "cre.nvidia.com/")) {
    throw InvalidInput("{}: unknown kind '{}'; {}", place(source, manifest["kind"].line()), kind,
                       suggest(kind, kinds));
  }
  return false;
}

void add_log_profiles(const std::vector<Doc>& manifests, std::string_view source,
                      std::vector<Doc>& profiles) {
  for (const Doc& manifest : manifests) {
    if (manifest["kind"].text() != "LogProfile") continue;
    load_log_profile(manifest, source);
    profiles.push_back(manifest);
  }
}

}  // namespace

std::vector<Doc> read_log_profiles(std::string_view text, std::string_view source) {
  std::vector<Doc> profiles;
  add_log_profiles(objects_in(parse_documents(text, source)), source, profiles);
  if (profiles.empty()) throw InvalidInput("{} holds no LogProfile", source);
  return profiles;
}

Certification read_manifest(std::string_view text, std::string_view source, const std::string& name,
                            std::vector<Doc> log_profiles) {
  const std::vector<Doc> manifests = objects_in(parse_documents(text, source));
  std::vector<Doc> siblings = log_profiles;
  siblings.insert(siblings.end(), manifests.begin(), manifests.end());
  add_log_profiles(manifests, source, log_profiles);
  std::vector<const Doc*> runnable;
  for (const Doc& manifest : manifests) {
    if (is_runnable(manifest, source)) runnable.push_back(&manifest);
  }
  if (runnable.empty() && !log_profiles.empty()) {
    throw OnlyLogProfiles(fmt::format("{} holds only LogProfiles; give it with --log-profile", source),
                          log_profiles);
  }
  if (runnable.empty()) throw InvalidInput("{} holds no Certification or WorkloadRun", source);
  const Doc& chosen = choose_manifest(runnable, source, name);
  const bool is_workload =
      chosen["kind"].text() == "WorkloadRun" || (!chosen.has("kind") && chosen["spec"].has("framework"));
  Certification certification =
      is_workload ? read_workload_run(chosen, siblings, source) : read_certification(chosen, source);
  if (!manifest_name(chosen).empty()) certification.name = manifest_name(chosen);
  certification.manifest = chosen;
  certification.log_profiles = std::move(log_profiles);
  for (const Doc& manifest : manifests) {
    const std::string kind = manifest["kind"].text();
    const bool is_config = kind == "ConfigMap" &&
                           manifest_name(manifest) == chosen["spec"]["config"]["configMapRef"]["name"].text();
    if (is_runnable(manifest, source) || kind == "LogProfile" || is_config) continue;
    certification.warnings.push_back(fmt::format("{}: the {} is not applied; muster runs only its own kinds",
                                                 place(source, manifest.line()), kind));
  }
  return certification;
}

}  // namespace muster
