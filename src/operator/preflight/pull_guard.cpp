#include "operator/preflight/pull_guard.h"

#include <fmt/core.h>

#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "model/groups/command_words.h"
#include "operator/preflight/check_settings.h"
#include "operator/preflight/map_controller.h"

namespace muster::preflight {
namespace {

constexpr kube::MetricName kPaused{"muster_preflight_paused",
                                   "1 for a namespace whose pods cannot pull the probe's image"};
constexpr Duration kPauseAfterFailure = std::chrono::minutes(5);

const Doc& install_state(const Doc& pod) {
  return item_named(pod["status"]["initContainerStatuses"], kInstallContainer)["state"];
}

std::string image_of(const Doc& pod, const char* container) {
  return item_named(pod["spec"]["initContainers"], container)["image"].text();
}

/// False once the pod has been released.
bool installs_probe(const Doc& pod) { return !pod["metadata"]["annotations"].has(kSkippedAnnotation); }

}  // namespace

PullGuard::PullGuard(kube::Manager& manager, std::string image, Duration patience)
    : manager_(manager), pods_(checked_pods(manager)), image_(std::move(image)), patience_(patience) {
  pods_.subscribe([this](const Doc& before, const Doc& after) { note(before, after); });
  manager
      .controller(
          "probe-pulls", [this](const kube::Key& pod) { return release(pod); }, 4)
      .watch(pods_, [this](const Doc& pod) {
        return pull_failure(pod).empty() ? std::vector<kube::Key>() : std::vector{kube::key_of(pod)};
      });
  manager.metrics().add_gauges([this] {
    const std::scoped_lock lock(mutex_);
    std::vector<kube::Gauge> gauges;
    for (const auto& [ns, trouble] : troubles_) {
      if (trouble.pauses()) gauges.push_back({kPaused, {{"namespace", ns}}, 1});
    }
    return gauges;
  });
}

std::string PullGuard::pull_failure(const Doc& pod) const {
  const std::string reason = install_state(pod)["waiting"]["reason"].text();
  const bool failing = contains(Strings{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull",
                                        "InvalidImageName", "RegistryUnavailable"},
                                reason);
  return failing && is_live(pod) && installs_probe(pod)
             ? fmt::format("muster's image {} cannot be pulled", image_of(pod, kInstallContainer))
             : "";
}

void PullGuard::note(const Doc& before, const Doc& after) {
  const std::string ns = kube::key_of(after.is_null() ? before : after).ns;
  const std::string failure = pull_failure(after);
  const bool was_stuck = !pull_failure(before).empty();
  // A pod that waits for an earlier release's image says nothing about the present one.
  const Doc& annotations = (after.is_null() ? before : after)["metadata"]["annotations"];
  if ((failure.empty() && !was_stuck) || annotations[kImageAnnotation].text() != image_) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(troubles_, [](const auto& entry) { return !entry.second.pauses(); });
  Trouble& trouble = troubles_[ns];
  trouble.stuck_pods.erase(kube::uid_of(before));
  const Doc& state = install_state(after);
  const bool pulled = installs_probe(after) && (state.has("running") || state.has("terminated"));
  trouble.paused_until = pulled ? Time() : current_time() + kPauseAfterFailure;
  if (failure.empty()) return;
  trouble.cause = failure;
  trouble.stuck_pods.insert(kube::uid_of(after));
}

std::string PullGuard::why_paused(const std::string& ns) const {
  const std::scoped_lock lock(mutex_);
  const auto found = troubles_.find(ns);
  return found != troubles_.end() && found->second.pauses() ? found->second.cause : "";
}

std::optional<Duration> PullGuard::release(const kube::Key& key) {
  const Doc pod = pods_.find(key).value_or(Doc());
  const std::string failure = pull_failure(pod);
  const Doc& check = item_named(pod["spec"]["initContainers"], kCheckContainer);
  if (failure.empty() || check.is_null() || blocks_untested(variables_of_container(check, pod)))
    return std::nullopt;
  const Time since = kube::parse_time(pod["status"]["startTime"].text()).value_or(Time());
  if (const Duration left = since + patience_ - current_time(); left > Duration()) return left;

  // See install_command for what it does in the job's image.
  Doc patch;
  kube::at(patch, {"metadata"}).set("uid", kube::uid_of(pod));
  kube::at(patch, {"metadata", "annotations"}).set(kSkippedAnnotation, failure);
  kube::at(patch, {"spec"})
      .set("initContainers",
           Doc::array({Doc::object({{"name", kInstallContainer}, {"image", check["image"]}})}));
  manager_.client().patch(kube::kPods, key, patch, kube::Patch::kStrategic);
  kube::record_event(manager_.client(), pod, kube::Severity::kWarning, "PreflightSkipped",
                     failure + ", so the pod starts unchecked");
  return std::nullopt;
}

}  // namespace muster::preflight
