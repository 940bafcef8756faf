#include "operator/preflight/map_controller.h"

#include <fmt/core.h>

#include <algorithm>

#include "clients/kube/object.h"
#include "operator/preflight/map_objects.h"

namespace muster::preflight {
namespace {

using namespace std::chrono_literals;

constexpr kube::MetricName kMapWrites{"muster_preflight_map_writes_total", "Maps written to pods' files"};
/// A gang's pods change in bursts.
constexpr Duration kSettle = 100ms;
constexpr Duration kLongestSettle = 1500ms;
/// Up to so many pods are told even of a map that is not whole.
constexpr size_t kSmallGang = 64;

void trim_file(Doc& config_map) {
  config_map.erase("data");
  config_map.erase("binaryData");
}

std::string annotation_of(const Doc& object, const char* key) {
  return object["metadata"]["annotations"][key].text();
}

/// How often a gang that is still gathering is searched for and written about.
Duration pace_of(size_t pods) { return std::max<Duration>(2s, pods * 10ms); }

}  // namespace

kube::Informer& checked_pods(kube::Manager& manager) {
  return manager.informer(kube::kPods, {.labels = kMapLabel}, trim_pod);
}

MapController::MapController(kube::Manager& manager, ObjectCache& objects, AttemptRecords& records,
                             GpuNames gpus)
    : manager_(manager),
      objects_(objects),
      records_(records),
      gpus_(std::move(gpus)),
      pods_(checked_pods(manager)),
      files_(manager.informer(kube::kConfigMaps, {.labels = kMapLabel}, trim_file)),
      nodes_(manager.nodes()),
      notices_(manager.controller(
          "map-notices",
          [this](const kube::Key& pod) {
            tell_pod(pod);
            return std::nullopt;
          },
          8)) {
  pods_.add_index("gang", gang_index);
  kube::Controller& gangs = manager.controller(
      "group-maps", [this](const kube::Key& gang) { return reconcile(gang); }, 4);
  for (kube::Informer* informer : {&pods_, &files_, &records_.informer()}) {
    informer->subscribe([this, &gangs](const Doc& before, const Doc& after) {
      for (const Doc* object : {&before, &after}) {
        for (const kube::Key& gang : gang_keys(*object)) gangs.enqueue(gang, settle_time(gang));
      }
    });
  }
}

MapController::Memory& MapController::memory_of(const kube::Key& gang) {
  const std::scoped_lock lock(mutex_);
  return memories_[gang];
}

Duration MapController::settle_time(const kube::Key& gang) {
  const std::scoped_lock lock(mutex_);
  const auto found = settle_times_.find(gang);
  return found == settle_times_.end() ? kSettle : found->second;
}

/// Each pass reads all of a gang's pods, so a large gang would otherwise be read without a pause.
void MapController::note_pass(const kube::Key& gang, Duration took) {
  const std::scoped_lock lock(mutex_);
  if (const Duration settle = std::min(4 * took, kLongestSettle); settle > kSettle) {
    settle_times_[gang] = settle;
  } else {
    settle_times_.erase(gang);
  }
}

std::optional<Duration> MapController::reconcile(const kube::Key& gang) {
  const Time began = current_time();
  std::vector<Doc> pods = pods_.find_by("gang", gang.text());
  std::erase_if(pods, [](const Doc& pod) { return !has_check(pod); });
  const Doc file = files_.find({gang.ns, config_map_of(gang.name)}).value_or(Doc());
  if (pods.empty() && !file.is_null())
    manager_.client().remove(kube::kConfigMaps, kube::key_of(file), {.uid = kube::uid_of(file)});

  // Once all have started, the file is the workload's, and stays as it is.
  const bool wanted =
      std::ranges::any_of(pods, awaits_check) ||
      (annotation_of(file, kCompleteAnnotation) != "true" && std::ranges::any_of(pods, [](const Doc& pod) {
         return is_live(pod) && pod["status"]["phase"].text() != "Succeeded";
       }));
  std::optional<Duration> again;
  if (wanted) {
    again = keep_map(gang, pods, file);
  } else {
    const std::scoped_lock lock(mutex_);
    memories_.erase(gang);
  }
  records_.record(gang, pods, annotation_of(file, kAttemptAnnotation));
  note_pass(gang, pods.empty() ? Duration() : current_time() - began);
  return again;
}

std::optional<Duration> MapController::keep_map(const kube::Key& gang, std::vector<Doc>& pods,
                                                const Doc& file) {
  Memory& memory = memory_of(gang);
  const Time now = current_time();
  const Duration pace = pace_of(pods.size());
  const bool awaited = std::ranges::any_of(pods, awaits_check);
  // Until then, what was last written may not show in `file`.
  const bool rested = now >= memory.written + pace;
  if (!rested && std::ranges::any_of(pods, lacks_address)) return pace;

  const auto node = [this](const std::string& name) { return nodes_.find({"", name}).value_or(Doc()); };
  const MapInputs world{objects_.in(gang.ns), node, gpus_, now};
  const Doc& lead = *std::ranges::find_if(pods, is_live);
  const Membership membership = membership_of(lead, world.lookup);
  const Doc owner = owner_of_gang(lead, membership);
  if (std::ranges::count_if(pods, is_live) >= membership.size) {
    memory.unmarked.clear();
  } else if (now >= memory.searched + pace) {
    memory.unmarked = unmarked_pods(gang, membership.selector);
    memory.searched = now;
  }
  pods.insert(pods.end(), memory.unmarked.begin(), memory.unmarked.end());

  const GroupMap map = gather_map(gang, pods, world);
  const bool whole = map.awaited.empty();
  const Doc fresh = config_map_for(gang, map, owner);
  const std::string revision = annotation_of(fresh, kRevisionAnnotation);
  const bool stale = revision != (rested ? annotation_of(file, kRevisionAnnotation) : memory.revision);
  if (stale && (whole || (awaited && rested))) {
    publish(fresh, pods, whole || pods.size() <= kSmallGang);
    memory.revision = revision;
    memory.written = now;
  }
  if (whole && awaited) records_.open(gang, map, owner);

  const bool some_started =
      std::ranges::any_of(pods, [](const Doc& pod) { return is_live(pod) && !awaits_check(pod); });
  return awaited && (!whole || !rested || some_started || !map.obstacle.empty()) ? std::optional(pace)
                                                                                 : std::nullopt;
}

std::vector<Doc> MapController::unmarked_pods(const kube::Key& gang, const std::string& selector) const {
  std::vector<Doc> found;
  if (selector.empty()) return found;
  try {
    manager_.client().for_each(kube::kPods, {gang.ns, fmt::format("{},!{}", selector, kMapLabel)},
                               [&](Doc pod) {
                                 trim_pod(pod);
                                 if (is_live(pod)) found.push_back(std::move(pod));
                               });
  } catch (const kube::ApiError& error) {
    // A launcher's name that stands in an annotation may be no label's value.
    if (error.status != 400) throw;
  }
  return found;
}

void MapController::publish(const Doc& file, const std::vector<Doc>& pods, bool tell_pods) {
  manager_.client().apply(kube::kConfigMaps, file);
  manager_.metrics().count(kMapWrites, {{"whole", annotation_of(file, kCompleteAnnotation)}});
  for (const Doc& pod : pods) {
    if (tell_pods && has_check(pod) && is_live(pod) && pod["spec"].has("nodeName"))
      notices_.enqueue(kube::key_of(pod));
  }
}

void MapController::tell_pod(const kube::Key& key) const {
  Doc patch;
  kube::at(patch, {"metadata", "annotations"})
      .set(kRevisionAnnotation, std::to_string(since_epoch(current_time()).count()));
  try {
    manager_.client().patch(kube::kPods, key, patch);
  } catch (const kube::ApiError& error) {
    // The kubelet reads the map by itself within a minute or two.
    if (error.transient()) throw;
  }
}

}  // namespace muster::preflight
