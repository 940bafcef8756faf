#include "backends/kubernetes/pod_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/kueue.h"
#include "backends/kubernetes/pod_watch.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "model/groups/launcher_keys.h"

namespace muster::kubernetes {
namespace {

/// The kubelet has tried a pull two or three times by then.
constexpr Duration kTroublePatience = std::chrono::seconds(25);
/// A wait that lasts longer is worth telling of.
constexpr Duration kUsualStart = std::chrono::seconds(30);
/// On its node, that is. The largest images take a quarter of an hour.
constexpr Duration kLongestStart = std::chrono::minutes(30);

void create_owned(const kube::Client& client, Doc object, const Doc& owner) {
  kube::set_owner(object, owner);
  client.create_if_absent(kube::kind_of(object), object);
}

}  // namespace

PodSet::PodSet(RunContext& context, std::string name, Strings nodes, std::function<Blueprint()> draw)
    : context_(context),
      name_(std::move(name)),
      nodes_(std::move(nodes)),
      draw_(std::move(draw)),
      rising_(std::make_shared<WriteTally>(name_)),
      falling_(std::make_shared<WriteTally>(name_)),
      ranking_(nodes_.size(), [this](size_t rank) {
        return from_doc<Labels>(context_.watch.node(nodes_[rank])["metadata"]["labels"]);
      }) {}

void PodSet::advance() {
  seen_ = context_.watch.sighting(name_);
  seen_.pods = ranking_.arrange(std::move(seen_.pods));
  if (aim_ == Aim::kNew) create();
  rise_ = rising_->state();
  if (aim_ != Aim::kRun) return tear_down();
  created_ = created_ || (rise_.pending == 0 && rise_.refusal.empty());
  if (!created_ || seen_.deleted || seen_.evicted || !seen_.end.empty()) return;
  pin();
  if (leftovers_->tells_peers && !peers_told_) tell_peers();
}

void PodSet::create() {
  aim_ = Aim::kRun;
  if (seen_.deleted) return;
  context_.writes.run(rising_, [&context = context_, draw = std::move(draw_), leftovers = leftovers_,
                                existed = seen_.exists, nodes = nodes_](const kube::Client& client) {
    Blueprint blueprint = draw();
    kube::set_owner(blueprint.job, context.site.owner);
    const auto queued = [&](const std::string& node) { return queued_node(context.watch.node(node), node); };
    const std::vector<Doc> jobs = blueprint.under_kueue
                                      ? jobs_for_kueue(blueprint.job, each_of<QueuedNode>(nodes, queued))
                                      : std::vector{blueprint.job};
    *leftovers = {blueprint.tells_peers, blueprint.pinned_labels, blueprint.under_kueue, jobs.size() > 1};
    for (const Doc& object : blueprint.shared) {
      const std::string key = object["kind"].text() + "/" + kube::key_of(object).name;
      const std::scoped_lock lock(context.shared_mutex);
      if (!context.shared.contains(key)) create_owned(client, object, context.site.owner);
      context.shared.insert(key);
    }
    if (!blueprint.compute_domain.is_null())
      create_owned(client, blueprint.compute_domain, context.site.owner);
    std::optional<Doc> job = existed ? std::nullopt : client.create_if_absent(kube::kBatchJobs, jobs[0]);
    for (size_t part = 1; part < jobs.size(); ++part) client.create_if_absent(kube::kBatchJobs, jobs[part]);
    if (!job && !blueprint.attached.empty()) job = client.get(kube::kBatchJobs, kube::key_of(jobs[0]));
    for (const Doc& object : blueprint.attached) create_owned(client, object, *job);
  });
}

void PodSet::patch_pod(const PodState& pod, Doc patch, kube::Patch type) {
  context_.writes.run(rising_,
                      [key = kube::Key{context_.site.ns, pod.name}, patch = std::move(patch),
                       type](const kube::Client& client) { client.patch(kube::kPods, key, patch, type); });
}

void PodSet::pin() {
  // Each waiting patch takes a few kilobytes.
  constexpr int kMostWaiting = 256;
  int room = kMostWaiting - rise_.pending;
  for (const auto& [index, pod] : seen_.pods) {
    if (room <= 0) return;
    if (!pod.gated || pod.finished || index >= nodes_.size() || !pinned_.insert(pod.index).second) continue;
    Doc patch =
        leftovers_->under_kueue
            ? pin_under_kueue(pod)
            : Doc::object({{"spec", Doc::object({{"affinity", kube::affinity_to({nodes_[index]})}})}});
    if (patch.is_null()) return;
    kube::at(patch, {"spec", "schedulingGates"})
        .push(Doc::object({{"name", kPinGate}, {"$patch", "delete"}}));
    for (const auto& [key, value] : leftovers_->pinned_labels)
      kube::at(patch, {"metadata", "labels", key}) = value;
    patch_pod(pod, std::move(patch), kube::Patch::kStrategic);
    --room;
  }
}

Doc PodSet::pin_under_kueue(const PodState& pod) {
  const std::optional<size_t> rank = ranking_.choose(pod);
  Doc patch;
  if (!rank || (leftovers_->split && rank != pod.index)) {
    misplaced_ = fmt::format(
        "Kueue has sent its pod to nodes with {}, and none of those that are left to test is one; "
        "use a queue whose flavor has them, with {} as its topology's last level",
        to_json(to_doc(pod.node_selector)), kHostnameLabel);
    return patch;
  }
  kube::at(patch, {"spec", "nodeSelector", kHostnameLabel}) =
      queued_node(context_.watch.node(nodes_[*rank]), nodes_[*rank]).hostname;
  kube::at(patch, {"metadata", "annotations", kRankAnnotation}) = std::to_string(*rank);
  return patch;
}

std::string PodSet::with_node_names(std::string_view lines) const {
  const std::string host = seen_.split ? part_prefix(name_) : name_ + "-";
  std::string named;
  for (size_t at = lines.find(host); at != std::string_view::npos; at = lines.find(host)) {
    const size_t digits = at + host.size();
    size_t end = std::min(lines.find_first_not_of("0123456789", digits), lines.size());
    const size_t rank =
        ranking_.rank_of(static_cast<size_t>(parse_int(lines.substr(digits, end - digits)).value_or(-1)));
    if (seen_.split && lines.substr(end).starts_with("-0")) end += 2;
    named += lines.substr(0, at);
    named += rank < nodes_.size() ? std::string_view(nodes_[rank]) : lines.substr(at, end - at);
    lines.remove_prefix(end);
  }
  return named += lines;
}

void PodSet::tell_peers() {
  Strings addresses;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    if (pod(index) == nullptr || pod(index)->address.empty()) return;
    addresses.push_back(pod(index)->address);
  }
  peers_told_ = true;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    if (pod(index)->knows_peers) continue;
    Doc patch;
    kube::at(patch, {"metadata", "annotations"}) =
        Doc::object({{kPeersAnnotation, index == 0 ? join(addresses, ",") : addresses[0]},
                     {kFirstPeerAnnotation, addresses[0]}});
    patch_pod(*pod(index), std::move(patch), kube::Patch::kMerge);
  }
}

const PodState* PodSet::pod(size_t index) const {
  const auto found = seen_.pods.find(index);
  return found == seen_.pods.end() ? nullptr : &found->second;
}

PodStatus PodSet::standing_without_pod() const {
  if (!rise_.hindrance.empty()) return {PodStage::kBlocked, rise_.hindrance};
  if (seen_.suspended) {
    return {PodStage::kBlocked, seen_.objection.empty() ? "its Job is suspended until Kueue admits it"
                                                        : "Kueue has not admitted it: " + seen_.objection};
  }
  if (!seen_.refusal.empty()) {
    const bool lasting =
        current_time() - seen_.refused_since > kTroublePatience && !contains(seen_.refusal, "exceeded quota");
    const bool final =
        contains(seen_.refusal, "violates PodSecurity") || contains(seen_.refusal, "is invalid");
    return {lasting || final ? PodStage::kBroken : PodStage::kBlocked, seen_.refusal};
  }
  return {current_time() - began_ > kUsualStart ? PodStage::kBlocked : PodStage::kStarting,
          "its pod has not been created yet"};
}

PodStatus PodSet::standing(size_t index) const {
  const PodState* state = pod(index);
  const bool ran = state != nullptr && state->started;
  if (state != nullptr && state->standing.stage == PodStage::kExited) return state->standing;
  // A node that went down before the workload came may have been taken down on purpose.
  if (std::string fault = context_.watch.node_fault(nodes_[index]); !fault.empty()) {
    const bool taken_away =
        ran && state->standing.stage == PodStage::kBroken && !deleted_.contains(state->index);
    return {ran && !taken_away ? PodStage::kLost : PodStage::kBroken, std::move(fault)};
  }
  if (seen_.evicted)
    return {PodStage::kBroken, "Kueue evicted it" + (seen_.objection.empty() ? "" : ": " + seen_.objection)};
  if (state != nullptr && is_final(state->standing.stage)) return state->standing;
  if (!misplaced_.empty()) return {PodStage::kBroken, misplaced_};
  if (seen_.deleted) return {PodStage::kBroken, "its Job was deleted"};
  if (!rise_.refusal.empty() && !ran) return {PodStage::kBroken, rise_.refusal};
  if (state == nullptr) return standing_without_pod();

  PodStatus standing = state->standing;
  const Duration waited = current_time() - state->since;
  if (standing.stage == PodStage::kTroubled)
    standing.stage = waited > kTroublePatience ? PodStage::kBroken : PodStage::kBlocked;
  if (standing.stage != PodStage::kStarting) return standing;
  if (state->node.empty() && !seen_.objection.empty()) return {PodStage::kBlocked, seen_.objection};
  if (!state->warning.empty()) standing.message = state->warning;
  if (standing.message.empty()) standing.message = "its pod is starting";
  // This pod only waits for the others, which report their own delays.
  if (state->initialising == kStageContainer && !peers_told_) return standing;
  if (!state->initialising.empty())
    standing.message = fmt::format("its init container {} is running", state->initialising);
  if (waited > kLongestStart && !state->node.empty() && state->initialising.empty())
    return {PodStage::kBroken, fmt::format("its pod did not start within {}: {}",
                                           format_duration(kLongestStart), standing.message)};
  if (waited > kUsualStart) standing.stage = PodStage::kBlocked;
  return standing;
}

void PodSet::halt(const std::string& end) {
  if (aim_ != Aim::kRun) return;
  aim_ = Aim::kHalt;
  end_to_note_ = end;
  rising_->cancel();
  advance();
}

void PodSet::remove() {
  if (aim_ >= Aim::kRemove) return;
  aim_ = Aim::kRemove;
  rising_->cancel();
  advance();
}

void PodSet::delete_pod(const PodState& pod, bool by_force) {
  const auto [earlier, is_first] = deleted_.try_emplace(pod.index, by_force);
  if (!is_first && (!by_force || std::exchange(earlier->second, true))) return;
  const kube::Removal how{.grace_seconds = by_force ? std::optional(0) : std::nullopt};
  context_.writes.run(falling_, [key = kube::Key{context_.site.ns, pod.name},
                                 how](const kube::Client& client) { client.remove(kube::kPods, key, how); });
}

void PodSet::tear_down() {
  if (aim_ == Aim::kGone || rise_.pending > 0 || falling_->state().pending > 0) return;
  const kube::Key key{context_.site.ns, name_};
  if (aim_ == Aim::kHalt && !end_to_note_.empty()) {
    Doc patch;
    kube::at(patch, {"metadata", "annotations", kEndAnnotation}) = std::exchange(end_to_note_, {});
    return context_.writes.run(
        falling_, [job = kube::Key{key.ns, seen_.exists ? seen_.jobs.begin()->first : name_},
                   patch](const kube::Client& client) { client.patch(kube::kBatchJobs, job, patch); });
  }
  if (aim_ == Aim::kRemove && !std::exchange(removal_sent_, true)) {
    for (const auto& [index, pod] : seen_.pods) {
      if (!is_final(pod.standing.stage)) deleted_.try_emplace(pod.index, false);
    }
    // The garbage collector would take the pods too, but only twenty a second.
    return context_.writes.run(falling_, [key, split = seen_.split ||
                                                       leftovers_->split](const kube::Client& client) {
      const kube::Selection own{key.ns, fmt::format("{}={}", split ? kSetLabel : kJobNameLabel, key.name)};
      split ? client.remove_all(kube::kBatchJobs, own) : void(client.remove(kube::kBatchJobs, key));
      client.remove_all(kube::kPods, own);
    });
  }
  bool any_left = false;
  for (const auto& [index, pod] : seen_.pods) {
    if (pod.gone) continue;
    any_left = true;
    // A kubelet that is not there never confirms a deletion.
    const bool stranded = !pod.node.empty() && !context_.watch.node_fault(pod.node).empty();
    if (aim_ == Aim::kHalt ? !pod.finished : stranded) delete_pod(pod, stranded);
  }
  if (aim_ == Aim::kHalt || any_left || seen_.exists) return;
  aim_ = Aim::kGone;
  if (context_.site.compute_domains)
    context_.writes.run(falling_, [key](const kube::Client& client) { client.remove(kComputeDomains, key); });
}

bool PodSet::is_quiet() const {
  const bool settled = aim_ == Aim::kGone || (rise_.pending == 0 && falling_->state().pending == 0 &&
                                              (aim_ == Aim::kHalt ? end_to_note_.empty() : removal_sent_));
  return settled && std::ranges::all_of(seen_.pods, [](const auto& entry) { return entry.second.finished; });
}

Strings clear_away(const kube::Client& client, const RunScope& site, const kube::Informer& nodes) {
  bool any_job = false;
  client.for_each(kube::kBatchJobs, site.selection(),
                  [&](const Doc& job) { any_job = any_job || !kube::is_deleting(job); });
  if (any_job) client.remove_all(kube::kBatchJobs, site.selection());
  Strings left;
  bool any_undeleted = false;
  std::vector<kube::Key> stranded;
  client.for_each(kube::kPods, site.selection(), [&](const Doc& pod) {
    const std::string node = pod["spec"]["nodeName"].text();
    left.push_back(node.empty() ? "(unbound)" : node);
    any_undeleted = any_undeleted || !kube::is_deleting(pod);
    const std::optional<Doc> object = nodes.find({"", node});
    if (object && !fault_of_node(*object, current_time()).empty()) stranded.push_back(kube::key_of(pod));
  });
  if (any_undeleted) client.remove_all(kube::kPods, site.selection());
  for (const kube::Key& pod : stranded) client.remove(kube::kPods, pod, {.grace_seconds = 0});
  if (left.empty() && site.compute_domains) client.remove_all(kComputeDomains, site.selection());
  return left;
}

}  // namespace muster::kubernetes
