#include "features/conformance/submission.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "formats/doc/yaml_writer.h"

namespace muster::conformance {
namespace {

/// Kueue names a Workload as it likes, and makes the Job its owner.
bool stands_for(const Doc& group, const TestGang& gang) {
  const auto is_our_job = [&](const Doc& owner) {
    return owner["kind"].text() == "Job" && owner["name"].text() == gang.name;
  };
  return kube::key_of(group).name == gang.name ||
         std::ranges::any_of(group["metadata"]["ownerReferences"].items(), is_our_job);
}

}  // namespace

Submission::Submission(kube::Client client, const ServedScheduler& scheduler, TestGang gang,
                       const TimeLimit& time_limit)
    : client_(std::move(client)),
      scheduler_(scheduler),
      gang_(std::move(gang)),
      time_limit_(time_limit),
      objects_(scheduler.adapter->objects(gang_)),
      pod_informer_(client_, kube::kPods, members()) {
  listen_to(pod_informer_, true);
  if (scheduler.group)
    listen_to(group_informer_.emplace(client_, *scheduler.group, kube::Selection{gang_.ns}), false);
}

void Submission::listen_to(kube::Informer& informer, bool of_pods) {
  informer.subscribe([this, of_pods](const Doc& before, const Doc& after) {
    const std::scoped_lock lock(mutex_);
    changes_.push_back({of_pods, after.is_null() ? before : after, after.is_null()});
    arrived_.notify_one();
  });
  informer.start();
}

Doc Submission::create(const Doc& object) const {
  const kube::Kind kind = kube::kind_of(object);
  const Time give_up = current_time() + std::chrono::seconds(30);
  while (true) {
    try {
      std::optional<Doc> made = client_.create_if_absent(kind, object);
      return made ? std::move(*made) : client_.get(kind, kube::key_of(object));
    } catch (const kube::ApiError& error) {
      // Admission has yet to learn of what was made a moment ago.
      const bool too_soon = contains(error.what(), "no PriorityClass with name") ||
                            contains(error.what(), "error looking up service account");
      if (!too_soon || current_time() >= give_up || !kube::pause_for(Duration(100), time_limit_.token()))
        throw;
    }
  }
}

void Submission::submit() {
  while (!pod_informer_.synced() || (group_informer_ && !group_informer_->synced())) {
    if (!kube::pause_for(Duration(20), time_limit_.token())) time_limit_.check();
  }
  for (const Doc& object : objects_) {
    const std::string kind = object["kind"].text();
    Doc made = create(object);
    if (kind == "Pod" || kind == scheduler_.adapter->group_kind) take({kind == "Pod", std::move(made)});
  }
}

void Submission::follow(Time until) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, time_limit_.token(), until - current_time(), [this] { return !changes_.empty(); });
  std::vector<Change> changes = std::exchange(changes_, {});
  lock.unlock();
  for (Change& change : changes) take(std::move(change));
  time_limit_.check();
}

void Submission::confirm() {
  follow(current_time());
  if (scheduler_.group) {
    const std::vector<Doc> groups = client_.list(*scheduler_.group, {gang_.ns});
    const auto ours =
        std::ranges::find_if(groups, [&](const Doc& group) { return stands_for(group, gang_); });
    take({false, ours == groups.end() ? group_ : *ours, ours == groups.end()});
  }
  // The pods come last, so that no condition is credited on an older sight of them.
  std::set<std::string> present;
  for (Doc& pod : client_.list(kube::kPods, members())) {
    present.insert(kube::key_of(pod).name);
    take({true, std::move(pod)});
  }
  for (const Doc& pod : pods()) {
    if (!present.contains(kube::key_of(pod).name)) take({true, pod, true});
  }
}

void Submission::take(Change change) {
  if (!change.of_pod && !stands_for(change.object, gang_)) return;
  const std::string name = kube::key_of(change.object).name;
  Doc& known = change.of_pod ? pods_[name] : group_;
  const bool replaced = !known.is_null() && kube::uid_of(known) != kube::uid_of(change.object);
  const bool gone = change.gone || replaced || kube::is_deleting(change.object);
  if (!replaced || !change.of_pod) known = std::move(change.object);
  const bool matters =
      change.of_pod ? known["status"]["phase"].text() != "Succeeded" : scheduler_.adapter->brings_group;
  if (gone && matters && lost_.empty())
    lost_ = fmt::format("the {} {}", change.of_pod ? "pod" : scheduler_.adapter->group_kind, name);
  if (change.gone && !change.of_pod) group_ = Doc();
  if (!answer_.refused || !scheduler_.adapter->refusal_flickers)
    answer_ = scheduler_.adapter->read(gang_, {group_, pods()});
}

void Submission::withdraw() {
  // The Job goes before its pods, or it would replace them; a PodGroup after, or they would be free to start.
  const auto remove = [&](bool jobs) {
    for (const Doc& object : objects_) {
      const kube::Kind kind = kube::kind_of(object);
      // Kueue parks a gang that is like one it refused, and forgets that only if the LocalQueue is still
      // there.
      if (kind.name == "LocalQueue") continue;
      if (kind.name != "Pod" && (kind.name == "Job") == jobs) client_.remove(kind, kube::key_of(object));
    }
  };
  remove(true);
  client_.remove_all(kube::kPods, members(), {.grace_seconds = 0});
  remove(false);
}

std::vector<Doc> Submission::pods() const {
  std::vector<Doc> all;
  all.reserve(pods_.size());
  for (const auto& [name, pod] : pods_) all.push_back(pod);
  return all;
}

void Submission::record(Recorder& recorder) const {
  const Strings manifests = each_of(objects_, to_yaml);
  recorder.attach({"Applied for " + gang_.name, "kubectl create -f -", join(manifests, "---\n")});
  if (const auto& kind = scheduler_.group) {
    const std::string api_group = kube::api_group(kind->api_version);
    recorder.attach({fmt::format("{} status of {}", kind->name, gang_.name),
                     fmt::format("kubectl get {}.{} -n {} -o yaml", kind->plural, api_group, gang_.ns),
                     group_.is_null()             ? "there was no such object\n"
                     : group_["status"].is_null() ? "it had no status\n"
                                                  : to_yaml(group_["status"])});
  }
  if (scheduler_.adapter->caveat != nullptr && !group_.is_null()) {
    if (const std::string caveat = scheduler_.adapter->caveat(group_); !caveat.empty()) recorder.warn(caveat);
  }
  for (const auto& [name, pod] : pods_) recorder.add_member(describe_member(pod));
}

}  // namespace muster::conformance
