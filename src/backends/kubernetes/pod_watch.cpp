#include "backends/kubernetes/pod_watch.h"

#include <utility>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/kueue.h"
#include "base/hostlist.h"
#include "clients/kube/object.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::kubernetes {
namespace {

constexpr Duration kSyncPatience = std::chrono::minutes(2);

void trim_batch_job(Doc& job) {
  job.set("spec", Doc::object({{"suspend", job["spec"]["suspend"].boolean()}}));
  job.set("status", Doc::object({{"completedIndexes", job["status"]["completedIndexes"].text()},
                                 {"failedIndexes", job["status"]["failedIndexes"].text()}}));
}

/// The namespace's other warnings are kept by name alone.
void trim_warning(Doc& event, const std::string& prefix) {
  const Doc& about = event["involvedObject"];
  Doc kept = Doc::object({{"metadata", Doc::object({{"name", event["metadata"]["name"]},
                                                    {"namespace", event["metadata"]["namespace"]}})}});
  if (about["name"].text().starts_with(prefix) && !contains(about["apiVersion"].text(), "v1alpha1")) {
    kept.add("involvedObject", Doc::object({{"kind", about["kind"]}, {"name", about["name"]}}));
    kept.add("reason", event["reason"]);
    kept.add("message", event["message"].text().substr(0, 600));
  }
  event = std::move(kept);
}

/// The name under which a batch Job, or a pod with its Job's name in `otherwise`, is sighted.
std::string set_of(const Doc& object, const std::string& otherwise) {
  const std::string set = object["metadata"]["labels"][kSetLabel].text();
  return set.empty() ? otherwise : set;
}

std::string set_of_pod(const Doc& pod) {
  return set_of(pod, pod["metadata"]["labels"][kJobNameLabel].text());
}

bool is_unready(const Doc& ready) { return !ready.is_null() && ready["status"].text() != "True"; }

std::string fault_in(const Doc& ready, Time now) {
  // A kubelet that restarts says False while its pods run on. Unknown has had the control plane's own grace.
  constexpr Duration kGrace = std::chrono::minutes(1);
  const Time since = kube::parse_time(ready["lastTransitionTime"].text()).value_or(Time());
  if (!is_unready(ready) || (ready["status"].text() == "False" && now < since + kGrace)) return "";
  return "the node is NotReady: " + ready[ready.has("message") ? "message" : "reason"].text();
}

}  // namespace

std::string fault_of_node(const Doc& node, Time now) {
  return fault_in(kube::find_condition(node, "Ready"), now);
}

PodWatch::PodWatch(const kube::Client& client, const RunScope& site, kube::Informer& nodes, Wakeups& wakeups)
    : wakeups_(wakeups),
      queued_unasked_(site.queued_unasked),
      nodes_(nodes),
      jobs_(client, kube::kBatchJobs, site.selection(), trim_batch_job),
      pods_(client, kube::kPods, site.selection(), trim_pod),
      warnings_(client, kube::kEvents, {.ns = site.ns, .fields = "type=Warning"},
                [prefix = site.prefix](Doc& event) { trim_warning(event, prefix); }),
      workloads_(client, {site.kueue_version, "Workload", "workloads"}, {.ns = site.ns}, trim_workload) {
  const auto to = [this](void (PodWatch::*see)(const Doc&, bool)) {
    return [this, see](const Doc& before, const Doc& after) {
      (this->*see)(after.is_null() ? before : after, after.is_null());
    };
  };
  jobs_.subscribe(to(&PodWatch::see_job));
  pods_.subscribe(to(&PodWatch::see_pod));
  warnings_.subscribe([this](const Doc&, const Doc& after) { see_warning(after); });
  // In this order, a pod that its Job accounts for and that is not listed has truly gone.
  jobs_.start();
  jobs_.wait_until_synced(kSyncPatience);
  std::vector<Doc> found;
  jobs_.for_each([&](const Doc& job) { found.push_back(job); });
  pods_.start();
  pods_.wait_until_synced(kSyncPatience);
  for (const Doc& job : found) note_lost_pods(job);
  warnings_.start();
  workloads_.subscribe(to(&PodWatch::see_workload));
  if (!site.kueue_version.empty()) workloads_.start();
  node_subscription_ = nodes_.subscribe(to(&PodWatch::see_node));
  take_changed_nodes();
}

PodWatch::~PodWatch() { nodes_.unsubscribe(node_subscription_); }

void PodWatch::note_lost_pods(const Doc& job) {
  const std::scoped_lock lock(mutex_);
  for (const char* list : {"completedIndexes", "failedIndexes"}) {
    const std::string indexes = job["status"][list].text();
    if (indexes.empty()) continue;
    for (const std::string& name : expand_hostlist("i[" + indexes + "]")) {
      const auto index =
          static_cast<size_t>(parse_int(name.substr(1)).value_or(0) +
                              parse_int(job["metadata"]["annotations"][kPartAnnotation].text()).value_or(0));
      sightings_[set_of(job, kube::key_of(job).name)].pods.try_emplace(
          index, PodState{.index = index,
                          .standing = {PodStage::kBroken, "its pod was deleted while the operator was away"},
                          .finished = true,
                          .gone = true});
    }
  }
}

void PodWatch::see_job(const Doc& job, bool gone) {
  const std::string name = kube::key_of(job).name;
  const std::string set = set_of(job, name);
  const bool suspended = job["spec"]["suspend"].boolean();
  const std::scoped_lock lock(mutex_);
  if (gone && !sightings_.contains(set)) return;
  JobSighting& seen = sightings_[set];
  const bool is_queued = queued_unasked_ || job["metadata"]["labels"].has(scheduling::kKueueQueueLabel);
  seen.evicted |= is_queued && suspended && seen.jobs.contains(name) && !seen.jobs[name];
  seen.jobs[name] = suspended;
  if (gone) seen.jobs.erase(name);
  seen.exists = !seen.jobs.empty();
  seen.split = set != name;
  seen.deleted = gone || kube::is_deleting(job) || (seen.split && seen.deleted);
  if (const Doc& end = job["metadata"]["annotations"][kEndAnnotation]; !end.is_null()) seen.end = end.text();
  wakeups_.post(set);
}

void PodWatch::see_workload(const Doc& workload, bool gone) {
  const std::scoped_lock lock(mutex_);
  queue_words_[workload["job"].text()] = workload["words"].text();
  if (gone || workload["words"].text().empty()) queue_words_.erase(workload["job"].text());
}

void PodWatch::see_pod(const Doc& pod, bool gone) {
  const std::string job = set_of_pod(pod);
  PodState state = read_pod(pod);
  const std::scoped_lock lock(mutex_);
  if (job.empty() || (gone && !sightings_.contains(job))) return;
  const auto [slot, is_new] = sightings_[job].pods.try_emplace(state.index, state);
  PodState& known = slot->second;
  if (known.name != state.name) return;
  if (gone && !is_final(state.standing.stage)) state.standing = {PodStage::kBroken, "its pod was deleted"};
  if (is_final(known.standing.stage)) state.standing = known.standing;
  state.gone = gone;
  state.finished = state.finished || gone;
  state.warning = known.warning;
  const bool moved = is_new || state.standing.stage != known.standing.stage || state.node != known.node ||
                     state.initialising != known.initialising;
  state.since = moved ? current_time() : known.since;
  known = std::move(state);
  wakeups_.post(job);
}

void PodWatch::see_warning(const Doc& event) {
  const std::string name = event["involvedObject"]["name"].text();
  const std::string text = event["reason"].text() + ": " + event["message"].text();
  if (event["involvedObject"]["kind"].text() == "PodGroup") {
    const std::scoped_lock lock(mutex_);
    if (const auto seen = sightings_.find(name); seen != sightings_.end()) seen->second.objection = text;
  } else if (event["involvedObject"]["kind"].text() == "Job") {
    const std::string set = set_of(jobs_.find({kube::key_of(event).ns, name}).value_or(Doc()), name);
    const std::scoped_lock lock(mutex_);
    if (event["reason"].text() != "FailedCreate") return;
    JobSighting& seen = sightings_[set];
    if (std::exchange(seen.refusal, text).empty()) seen.refused_since = current_time();
    wakeups_.post(set);
  } else if (const std::optional<Doc> pod = pods_.find({kube::key_of(event).ns, name})) {
    const std::scoped_lock lock(mutex_);
    const auto job = sightings_.find(set_of_pod(*pod));
    if (job == sightings_.end()) return;
    if (const auto known = job->second.pods.find(read_pod(*pod).index); known != job->second.pods.end())
      known->second.warning = text;
  }
}

void PodWatch::see_node(const Doc& node, bool gone) {
  const std::string name = kube::key_of(node).name;
  const Doc& ready = kube::find_condition(node, "Ready");
  const std::scoped_lock lock(mutex_);
  changed_nodes_.insert(name);
  // A cloud removes the nodes that it takes back, and their pods with them, which is no fault of theirs.
  if (gone || !is_unready(ready)) {
    unready_.erase(name);
  } else {
    unready_[name] = ready;
  }
}

JobSighting PodWatch::sighting(const std::string& job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sightings_.find(job);
  JobSighting seen = found == sightings_.end() ? JobSighting() : found->second;
  for (const auto& [name, suspended] : seen.jobs) {
    seen.suspended |= suspended;
    if (suspended && queue_words_.contains(name)) seen.objection = queue_words_.at(name);
  }
  return seen;
}

Strings PodWatch::jobs() const {
  const std::scoped_lock lock(mutex_);
  Strings names;
  for (const auto& [name, seen] : sightings_) {
    if (seen.exists || !seen.pods.empty()) names.push_back(name);
  }
  return names;
}

void PodWatch::forget(const std::string& job) {
  const std::scoped_lock lock(mutex_);
  sightings_.erase(job);
}

void PodWatch::expect(const std::string& job) {
  const std::scoped_lock lock(mutex_);
  JobSighting& seen = sightings_[job];
  seen.deleted = seen.deleted || !seen.exists;
}

std::string PodWatch::failure() const { return pods_.failure(); }

std::string PodWatch::node_fault(const std::string& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = unready_.find(node);
  return found == unready_.end() ? "" : fault_in(found->second, current_time());
}

std::set<std::string> PodWatch::take_changed_nodes() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(changed_nodes_, {});
}

}  // namespace muster::kubernetes
