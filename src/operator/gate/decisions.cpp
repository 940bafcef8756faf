#include "operator/gate/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/placement/placement_doc.h"
#include "features/placement/read/controllers.h"
#include "features/placement/read/pod_identity.h"
#include "formats/doc/fields.h"
#include "model/scheduling/gate_contract.h"
#include "operator/gate/enrolment.h"

namespace muster::gate {
namespace {

using placement::GangSpec;
using placement::Placement;

/// How long a gang keeps off nodes that did not take its pods.
constexpr Duration kShunning = std::chrono::minutes(5);

/// "a; b; c; and 7 more"
std::string first_few(Strings items, std::string_view separator) {
  constexpr size_t kMostListed = 3;
  if (items.size() > kMostListed) {
    items[kMostListed] = fmt::format("and {} more", items.size() - kMostListed);
    items.resize(kMostListed + 1);
  }
  return join(items, separator);
}

size_t stated_size(const std::vector<const Doc*>& pods) {
  std::set<std::string> stated;
  for (const Doc* pod : pods)
    stated.insert((*pod)["metadata"]["annotations"][scheduling::kGangSizeAnnotation].text());
  const int64_t size = parse_int(*stated.begin()).value_or(0);
  if (stated.size() > 1 || size < 1) {
    throw InvalidInput("every pod needs the same count in the annotation {}, and they have '{}'",
                       scheduling::kGangSizeAnnotation, first_few({stated.begin(), stated.end()}, "', '"));
  }
  return size;
}

/// Members that have done their work still count, but not those of an earlier workload with the same name.
std::vector<const Doc*> succeeded_members(const GangResource& gang) {
  const std::vector<const Doc*> waiting = gang.waiting();
  const std::string owner = waiting.empty() ? "" : kube::controller_of(*waiting[0])["uid"].text();
  const bool goes_on = !gang.running().empty();
  std::vector<const Doc*> members;
  for (const Doc& pod : gang.pods()) {
    if (pod["status"]["phase"].text() == "Succeeded" && !kube::is_deleting(pod) &&
        ((goes_on && gang.seat_of(pod) != nullptr) ||
         (!owner.empty() && kube::controller_of(pod)["uid"].text() == owner)))
      members.push_back(&pod);
  }
  return members;
}

/// The running pods, those that wait, and those that have a seat and have succeeded.
void seat_everyone(GangResource& gang) {
  const bool goes_on = !gang.running().empty();
  std::vector<PodPlacement> seats;
  for (const Doc& pod : gang.pods()) {
    const bool present = is_live(pod) && (is_gated(pod) || !gang.node_of(pod).empty());
    if (present || (goes_on && gang.seat_of(pod) != nullptr && pod["status"]["phase"].text() == "Succeeded"))
      seats.push_back({kube::key_of(pod).name, kube::uid_of(pod), gang.node_of(pod)});
  }
  gang.set_seats(std::move(seats));
}

GangSpec workload_of(const GangResource& gang, const std::vector<const Doc*>& newcomers,
                     const GateInputs& world) {
  placement::ReadContext reading{.source = gang.key().text()};
  std::vector<Doc> pods;
  for (const auto& some : {gang.running(), newcomers}) {
    for (const Doc* pod : some)
      kube::at(pods.emplace_back(*pod), {"spec"}).set("nodeName", gang.node_of(*pod));
  }
  if (std::ranges::any_of(pods, [](const Doc& pod) {
        return pod["metadata"]["annotations"].has(scheduling::kTopologyAnnotation);
      }))
    reading.topologies = world.topologies();
  std::vector<Doc> finished;
  if (std::ssize(pods) < placement::stated_gang_size(pods)) {
    for (const Doc* pod : succeeded_members(gang)) finished.push_back(*pod);
  }
  return placement::read_pods(gang.key().name, std::move(pods), reading, {}, std::move(finished));
}

Placement place_avoiding(const GangResource& gang, const GangSpec& workload, const GateInputs& world) {
  const auto until = kube::parse_time(gang.status()["avoidedUntil"].text());
  if (!until || *until <= world.now) return placement::place_gang(workload, world.site());
  placement::ClusterState site = world.site();
  for (const Doc& node : gang.status()["avoidedNodes"].items())
    site.avoid(node.text(), "avoided since a pod of this gang did not bind there");
  return placement::place_gang(workload, site);
}

void explain(GangResource& gang, const GangSpec& workload, Placement placed, Time now) {
  constexpr size_t kMostConstraints = 256;
  const bool refused = !placed.refusal.empty();
  const Strings misses = placement::misses_of(workload, placed);
  std::ranges::stable_sort(placed.judgements, {}, &placement::Judgement::satisfied);
  placed.judgements.resize(std::min(placed.judgements.size(), kMostConstraints));
  Doc constraints;
  for (const auto& judgement : placed.judgements)
    constraints.push(placement::judgement_to_doc(workload, judgement));
  gang.set_status("constraints", std::move(constraints));
  gang.set_status("warnings", placed.warnings.empty() ? Doc() : to_doc(placed.warnings));
  gang.set_status("score", refused ? Doc() : Doc(fmt::format("{:.2f}", placed.score)));
  if (refused) {
    gang.remove_condition(scheduling::kPreferencesCondition);
  } else {
    gang.set_condition(
        {scheduling::kPreferencesCondition, misses.empty(), misses.empty() ? "AllMet" : "PreferenceMissed",
         misses.empty() ? "every constraint is satisfied" : first_few(misses, "; ")},
        now);
  }
}

void reserve(GangResource& gang, const GangSpec& workload, const Placement& placed, Time now) {
  std::map<std::string, std::string> node_of;
  std::set<std::string> nodes;
  for (size_t pod = 0; pod < workload.pods.size(); ++pod) {
    if (workload.pods[pod].node.empty()) nodes.insert(node_of[workload.pods[pod].name] = placed.nodes[pod]);
  }
  std::vector<PodPlacement> seats = gang.seats();
  for (PodPlacement& seat : seats) {
    seat.latest = node_of.contains(seat.name);
    if (seat.latest) seat.node = node_of[seat.name];
  }
  gang.set_seats(std::move(seats));
  gang.set_status("releasedAt", {});
  gang.enter(GangPhase::kReleasing, "Reserved",
             fmt::format("room for {} on {}", count_of(node_of.size(), "pod"),
                         compress_hostlist({nodes.begin(), nodes.end()})),
             now);
}

/// `missing` of the waiting pods make the gang whole.
void place_waiting(GangResource& gang, size_t missing, const GateInputs& world) {
  std::vector<const Doc*> newcomers = gang.waiting();
  GangSpec workload = workload_of(gang, newcomers, world);
  Placement placed = place_avoiding(gang, workload, world);
  // Pods beyond the gang's size must not hold it up. They follow one at a time, as there is room.
  if (!placed.refusal.empty() && newcomers.size() > std::max<size_t>(missing, 1)) {
    std::map<std::string, size_t> rank_of;
    for (const auto& pod : workload.pods) rank_of.emplace(pod.name, rank_of.size());
    std::ranges::sort(newcomers, {}, [&](const Doc* pod) { return rank_of[kube::key_of(*pod).name]; });
    newcomers.resize(std::max<size_t>(missing, 1));
    try {
      workload = workload_of(gang, newcomers, world);
      placed = place_avoiding(gang, workload, world);
    } catch (const InvalidInput&) {
      // The workload's groups need all the pods, so the first answer stands.
    }
  }
  const size_t settled =
      gang.status()["needed"].integer() - std::min<size_t>(missing, gang.status()["needed"].integer());
  gang.set_status("fit", settled + placed.fit);
  gang.set_status("needed", settled + placed.needed);
  explain(gang, workload, placed, world.now);
  if (placed.refusal.empty()) {
    reserve(gang, workload, placed, world.now);
  } else {
    gang.enter(GangPhase::kRefused, scheduling::kDoesNotFitReason, placed.refusal, world.now);
  }
}

/// Why the reserved nodes can no longer be used, or no longer meet a required constraint; or empty.
std::string broken_since(const GangResource& gang, const GateInputs& world) {
  for (const Doc* pod : gang.running()) {
    const Node* node = world.site().cluster().find(gang.node_of(*pod));
    if (node == nullptr) return "a node is gone";
    if (is_gated(*pod) && node->label(kHostnameLabel) == nullptr)
      return fmt::format("{} has lost its label {}", node->name, kHostnameLabel);
  }
  try {
    const GangSpec workload = workload_of(gang, {}, world);
    Placement audited = placement::audit_gang(workload, world.site());
    std::erase_if(audited.judgements, [&](const auto& judgement) {
      return !workload.constraints[judgement.constraint].required;
    });
    return first_few(placement::misses_of(workload, audited), "; ");
  } catch (const InvalidInput& error) {
    return error.what();
  }
}

void give_up_on_binding(GangResource& gang, const std::vector<const Doc*>& unbound, const GateInputs& world) {
  std::set<std::string> nodes;
  Strings complaints;
  for (const Doc* pod : unbound) {
    const std::string why = kube::find_condition(*pod, "PodScheduled")["message"].text();
    complaints.push_back(fmt::format("{} on {}{}", kube::key_of(*pod).name, gang.node_of(*pod),
                                     why.empty() ? "" : " (" + why + ")"));
    nodes.insert(gang.node_of(*pod));
  }
  if (kube::parse_time(gang.status()["avoidedUntil"].text()).value_or(Time()) > world.now) {
    for (const Doc& node : gang.status()["avoidedNodes"].items()) nodes.insert(node.text());
  }
  gang.set_status("avoidedNodes", to_doc(Strings(nodes.begin(), nodes.end())));
  gang.set_status("avoidedUntil", format_time(world.now + kShunning));
  withdraw(gang, "CouldNotBind",
           fmt::format("{} did not bind within {}: {}", count_of(unbound.size(), "pod"),
                       format_duration(world.bind_timeout), first_few(complaints, "; ")),
           world.now);
}

}  // namespace

void admit(GangResource& gang, const GateInputs& world) {
  const std::vector<const Doc*> waiting = gang.waiting();
  const size_t settled = gang.running().size() + succeeded_members(gang).size();
  seat_everyone(gang);
  gang.set_status("fit", {});
  if (settled == 0) {
    for (const char* member : {"constraints", "score", "warnings", "releasedAt"}) gang.set_status(member, {});
    if (gang.phase() != GangPhase::kRefused) gang.remove_condition(scheduling::kPreferencesCondition);
  }
  try {
    const size_t size = stated_size(waiting);
    gang.set_status("needed", std::max(size, settled));
    const auto held = std::ranges::find_if(
        waiting, [](const Doc* pod) { return (*pod)["spec"]["schedulingGates"].items().size() > 1; });
    if (settled + waiting.size() < size) {
      for (const Doc* pod : waiting) refuse_exclusive_topology(*pod);
      gang.enter(GangPhase::kWaiting, "MembersMissing",
                 fmt::format("{} of {} exist", settled + waiting.size(), count_of(size, "pod")), world.now);
    } else if (held != waiting.end()) {
      gang.enter(GangPhase::kWaiting, "OtherGates",
                 fmt::format("{} has another scheduling gate too", kube::key_of(**held).name), world.now);
    } else {
      place_waiting(gang, size - std::min(size, settled), world);
    }
  } catch (const InvalidInput& error) {
    gang.enter(GangPhase::kInvalid, "Invalid", error.what(), world.now);
  }
}

bool has_lost_a_pod(const GangResource& gang) {
  return std::ranges::any_of(gang.seats(), [&](const PodPlacement& seat) {
    const Doc* pod = gang.pod_of(seat);
    return seat.latest && (pod == nullptr || (!is_live(*pod) && !is_bound(*pod)));
  });
}

void follow_release(GangResource& gang, const GateInputs& world) {
  std::vector<const Doc*> unbound;
  bool begun = false;
  for (const PodPlacement& seat : gang.seats()) {
    const Doc* pod = gang.pod_of(seat);
    if (!seat.latest || pod == nullptr) continue;
    begun |= !is_gated(*pod);
    if (!is_bound(*pod)) unbound.push_back(pod);
  }
  const auto released = kube::parse_time(gang.status()["releasedAt"].text());
  if (!released && !begun) {
    std::vector<PodPlacement> seats = gang.seats();
    std::erase_if(seats, [](const PodPlacement& seat) { return seat.latest; });
    gang.set_seats(std::move(seats));
    gang.enter(GangPhase::kWaiting, "Interrupted", "the release never began", world.now);
  } else if (has_lost_a_pod(gang)) {
    withdraw(gang, "MemberLost", "a pod went away before the gang was bound", world.now);
  } else if (unbound.empty()) {
    std::vector<PodPlacement> seats = gang.seats();
    for (PodPlacement& seat : seats) seat.latest = false;
    gang.set_seats(std::move(seats));
    settle(gang, world.now);
  } else if (!released) {
    if (const std::string why = broken_since(gang, world); !why.empty())
      withdraw(gang, "ClusterChanged", "the cluster changed during the release: " + why, world.now);
  } else if (world.now >= *released + world.bind_timeout) {
    give_up_on_binding(gang, unbound, world);
  }
}

void withdraw(GangResource& gang, const std::string& reason, const std::string& message, Time now) {
  gang.remove_condition(scheduling::kPreferencesCondition);
  gang.enter(GangPhase::kWithdrawn, reason, message, now);
}

void settle(GangResource& gang, Time now) {
  const auto running = static_cast<int64_t>(gang.running().size());
  if (gang.phase() == GangPhase::kWithdrawn || (gang.phase() == GangPhase::kPlaced && running > 0)) return;
  if (running > 0 || gang.phase() == GangPhase::kReleasing) {
    gang.enter(GangPhase::kPlaced, "Bound", "every released pod is bound", now);
  } else if (std::ranges::any_of(gang.pods(), is_live)) {
    gang.enter(GangPhase::kInvalid, "NotGated",
               fmt::format("the pods lack the scheduling gate {}", scheduling::kPlacementGate), now);
  } else {
    gang.enter(GangPhase::kFinished, "PodsEnded", "no pod runs or waits", now);
  }
}

}  // namespace muster::gate
