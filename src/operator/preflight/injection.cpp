#include "operator/preflight/injection.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "formats/doc/schema.h"
#include "operator/preflight/check_settings.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {
namespace {

/// Short enough for a label with the attempt after it.
std::string gang_label(const Membership& membership, const std::string& request_uid) {
  std::string name = membership.name.substr(0, 36);
  name.erase(name.find_last_not_of("-.") + 1);
  const uint64_t hash = Random(stable_hash(membership.alone() ? request_uid : membership.id)).next();
  return fmt::format("{}-{:010x}", kube::dns_label(name, 36), hash >> 24);
}

bool cannot_run_check(const Doc& pod) {
  // A static pod's mirror may refer to no ConfigMap.
  return pod["spec"]["containers"].items().empty() || pod["spec"]["os"]["name"].text() == "windows" ||
         pod["metadata"]["annotations"].has("kubernetes.io/config.mirror");
}

bool was_injected(const Doc& pod) {
  return has_check(pod) && !item_named(pod["spec"]["initContainers"], kInstallContainer).is_null();
}

void inject_or_throw(webhook::AdmissionRequest& review, const InjectionSettings& settings,
                     const ObjectLookup& lookup, const std::string& paused) {
  const Doc& pod = review.pod;
  const Doc& preference = pod["metadata"]["annotations"][kPreflightAnnotation];
  if (!preference.is_null())
    validate(preference.text(), Schema::one_of({"enabled", "disabled"}), kPreflightAnnotation);
  if (preference.text() == "disabled" || cannot_run_check(pod)) return;
  const MainContainer main = main_container(pod, settings.gpus, lookup);
  if (was_injected(pod)) return follow_main_container(review.pod, main.index);
  if (preference.is_null() && !main.may_have_gpus()) return;

  if (!settings.obstacle.empty()) throw CouldNotTest(settings.obstacle);
  Environment variables = settings_of_pod(pod, settings.defaults);
  if (!paused.empty() && !blocks_untested(variables)) throw CouldNotTest(paused);
  const Membership membership = membership_of(pod, lookup);
  if (!membership.obstacle.empty()) throw CouldNotTest(membership.obstacle);
  const std::string gang = gang_label(membership, review.uid);
  // Two gangs may have their first pods on one node.
  if (pod["spec"]["hostNetwork"].boolean())
    variables.try_emplace(variables::kPort, std::to_string(28000 + stable_hash(gang) % 1400));

  Doc changed = pod;
  add_check(changed, main.index, gang, settings.image, variables);
  if (pod["metadata"]["annotations"].has(kSkippedAnnotation))
    kube::at(changed, {"metadata", "annotations"}).erase(kSkippedAnnotation);
  review.pod = std::move(changed);
}

/// Takes off whatever would spare the pod. A check that it brings along may be its author's, and is put in
/// anew.
void drop_exemptions(Doc& pod) {
  Doc kept = Doc::object();
  for (const auto& [key, value] : pod["metadata"]["annotations"].members()) {
    const bool asks_for_it = key == kPreflightAnnotation && value.text() == "enabled";
    if (asks_for_it || !key.starts_with(kPreflightAnnotation)) kept.add(key, value);
  }
  if (pod["metadata"].has("annotations")) kube::at(pod, {"metadata", "annotations"}) = std::move(kept);
  remove_check(pod);
}

void admit_unchecked(webhook::AdmissionRequest& review, const std::string& cause) {
  kube::at(review.pod, {"metadata", "annotations"}).set(kSkippedAnnotation, cause);
  // The API server drops a warning that holds a control character.
  review.warnings.push_back("muster will not check this pod: " + printable(cause));
}

}  // namespace

void inject_check(webhook::AdmissionRequest& review, const InjectionSettings& settings,
                  const ObjectLookup& lookup, const std::string& paused) {
  if (settings.mandatory) drop_exemptions(review.pod);
  try {
    inject_or_throw(review, settings, lookup, paused);
  } catch (const InvalidInput& error) {
    if (!only_observes(review.pod, settings.defaults)) throw;
    admit_unchecked(review, error.what());
  } catch (const CouldNotTest& error) {
    if (was_injected(review.pod)) return;
    if (!only_observes(review.pod, settings.defaults) &&
        blocks_untested(settings_of_pod(review.pod, settings.defaults)))
      throw InvalidInput("muster cannot check this pod, and on-could-not-test is block: {}", error.what());
    admit_unchecked(review, error.what());
  }
}

}  // namespace muster::preflight
