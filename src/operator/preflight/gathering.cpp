#include "operator/preflight/gathering.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "clients/kube/request.h"
#include "model/cluster/kubernetes_nodes.h"
#include "model/groups/layout.h"
#include "model/groups/pod_groups.h"
#include "model/groups/rendezvous.h"
#include "operator/preflight/checked_pod.h"
#include "operator/preflight/gang_slots.h"

namespace muster::preflight {
namespace {

/// A pod that is given a new sandbox has a new address, and runs its check again.
std::string attempt_of(const std::vector<const Doc*>& pods) {
  Strings marks;
  for (const Doc* pod : pods)
    marks.push_back(kube::uid_of(*pod) + (has_check(*pod) ? (*pod)["status"]["podIP"].text() : ""));
  std::ranges::sort(marks);
  return fmt::format("{:010x}", Random(stable_hash(join(marks, " "))).next() >> 24);
}

std::string why_absent(const Doc& pod, const std::string& attempt, Time now) {
  if (!has_check(pod)) {
    const std::string cause = pod["metadata"]["annotations"][kSkippedAnnotation].text();
    return "it was admitted without a check" + (cause.empty() ? "" : ": " + cause.substr(0, 200));
  }
  if (awaits_check(pod)) return "";
  const std::optional<CheckRun> run = last_check_run(pod);
  return run && run->summary.attempt == attempt && now < run->ended + kCheckStragglers
             ? ""
             : "it has already started";
}

Node node_named(const std::string& name, const MapInputs& world) {
  const Doc object = name.empty() ? Doc() : world.node(name);
  if (object.is_null()) return {};
  try {
    return node_of_object(object);
  } catch (const InvalidInput&) {
    // An odd label on a node is no mistake of the job's.
    return {};
  }
}

/// 0 for a pod that has no GPUs and says nothing.
int ranks_of_pod(const PodSlot& seat, const Node& node, const MapInputs& world) {
  const Doc& pod = *seat.pod;
  if (const Doc* stated = pod["metadata"]["annotations"].find(kRanksPerPodAnnotation)) {
    if (const std::optional<int> ranks = small_count(stated->text()); ranks > 0) return *ranks;
    throw InvalidInput("{}: '{}' is no number above 0", kRanksPerPodAnnotation, printable(stated->text()));
  }
  if (seat.membership.processes) return *seat.membership.processes;
  const MainContainer main = main_container(pod, world.gpus, world.lookup);
  if (main.all_gpus && node.gpus) return *node.gpus;
  if (main.all_gpus || (main.gpus == 0 && !main.unread_claim.empty()))
    throw CouldNotTest("how many GPUs {} claims is unknown; state its ranks in {}", kube::key_of(pod).name,
                       kRanksPerPodAnnotation);
  return main.gpus;
}

void fill_roster(const GangSlots& seating, const MapInputs& world, GroupMap& map) {
  map.roster = {.source = seating.source, .order_unknown = seating.order_unknown};
  int world_size = 0;
  std::vector<GangMember>& members = map.roster.members;
  for (const PodSlot& seat : seating.seats) {
    const Doc& pod = *seat.pod;
    const Node node = node_named(pod["spec"]["nodeName"].text(), world);
    const int count = ranks_of_pod(seat, node, world);
    if (world_size + count > kMaxWorldSize)
      throw InvalidInput("the pods hold more than {} ranks", kMaxWorldSize);
    Ranks ranks(count);
    std::iota(ranks.begin(), ranks.end(), std::exchange(world_size, world_size + count));
    members.push_back({.name = kube::key_of(pod).name,
                       .uid = kube::uid_of(pod),
                       .node = pod["spec"]["nodeName"].text(),
                       .address = pod["status"]["podIP"].text(),
                       .ranks = std::move(ranks),
                       .clique = node.clique,
                       .switches = node.switches,
                       .absent = why_absent(pod, map.attempt, world.now),
                       .pod = pod});
  }
  if (world_size == 0) return assign_ranks_in_blocks(map.roster, 1);
  // Such as a leader that only hands out work. One that asked for the check is told that it has no part in
  // it.
  std::erase_if(members,
                [](const GangMember& member) { return member.ranks.empty() && !has_check(member.pod); });
  for (GangMember& member : members) {
    if (member.ranks.empty()) member.absent = "it holds no ranks";
  }
}

/// Whether the job is sure to have no ranks beyond these pods. One by itself may be of a launcher that is not
/// known here, and a JobSet's roles may form one world.
bool is_whole_job(const GangSlots& seating) {
  const auto& [pod, membership] = seating.seats[0];
  if (is_independent(*pod)) return true;
  if (const std::optional<int> told = rendezvous_of_pod(*pod).node_count()) return *told <= membership.size;
  return !membership.alone() && membership.launcher != "JobSet";
}

/// A layout that was only read from a command line may have been misread, which must not stop the job.
GroupTree tree_of_gang(const GangSlots& seating, const Roster& roster) {
  // A leader may have a template of its own.
  for (size_t place = 0; place < std::min<size_t>(2, seating.seats.size()); ++place) {
    const Doc& pod = *seating.seats[place].pod;
    if (!declares_layout(pod)) continue;
    const JobLayout layout = layout_of_pod(pod);
    try {
      return build_tree(layout, roster);
    } catch (const InvalidInput& error) {
      if (is_whole_job(seating)) throw;
      throw CouldNotTest("the job may have more than the {} seen here; {}",
                         count_of(seating.seats.size(), "pod"), error.what());
    }
  }
  try {
    return build_tree(layout_of_pod(*seating.seats[0].pod), roster);
  } catch (const InvalidInput& error) {
    throw CouldNotTest(error.what());
  }
}

void fill_map(const std::vector<Doc>& pods, const MapInputs& world, GroupMap& map) {
  GangSlots seating = seat_pods(pods, world.lookup);
  std::vector<const Doc*> seated;
  seated.reserve(seating.seats.size());
  for (const PodSlot& seat : seating.seats) seated.push_back(seat.pod);
  map.attempt = attempt_of(seated);
  if (seating.awaited.empty()) {
    fill_roster(seating, world, map);
    map.tree = tree_of_gang(seating, map.roster);
    return;
  }
  map.awaited = std::move(seating.awaited);
}

}  // namespace

GroupMap gather_map(const kube::Key& gang, const std::vector<Doc>& pods, const MapInputs& world) {
  GroupMap map{.gang = gang.text()};
  try {
    fill_map(pods, world, map);
    return map;
  } catch (const kube::ApiError&) {
    throw;
  } catch (const InvalidInput& error) {
    map.refused = error.what();
  } catch (const CouldNotTest& error) {
    map.obstacle = error.what();
  }
  // Each pod must see that this is about it, and not about the pod that it replaces.
  map.roster = {};
  std::vector<const Doc*> live;
  for (const Doc& pod : pods) {
    if (!is_live(pod) || !has_check(pod)) continue;
    live.push_back(&pod);
    map.roster.members.push_back(
        {.name = kube::key_of(pod).name, .uid = kube::uid_of(pod), .node = pod["spec"]["nodeName"].text()});
  }
  map.attempt = attempt_of(live);
  return map;
}

}  // namespace muster::preflight
