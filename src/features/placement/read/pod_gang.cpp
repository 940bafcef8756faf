#include "features/placement/read/pod_gang.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "features/placement/cluster_state.h"
#include "features/placement/read/controllers.h"
#include "features/placement/read/manifest_parts.h"
#include "features/placement/read/pod_identity.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "model/groups/launcher_keys.h"
#include "model/groups/membership.h"
#include "model/groups/pod_groups.h"
#include "model/groups/roster.h"
#include "model/scheduling/gate_contract.h"

namespace muster::placement {
namespace {

/// An annotation that applies to the whole gang. The pods that have it must agree.
std::string gang_setting(const PodGang& gang, const ReadContext& reading, const char* key) {
  if (const auto given = reading.annotations.find(key); given != reading.annotations.end())
    return given->second;
  std::string setting;
  for (size_t pod = 0; pod < gang.pods.size(); ++pod) {
    const std::string own(trim(gang.annotation(pod, key)));
    if (!own.empty() && !setting.empty() && own != setting)
      throw InvalidInput("the pods disagree on {}: '{}' and '{}'", key, setting, own);
    if (!own.empty()) setting = own;
  }
  return setting;
}

void describe_pods(PodGang& gang, const ReadContext& reading) {
  GangSpec& workload = gang.workload;
  std::map<std::string, size_t> known_needs;
  for (const Doc& pod : gang.pods) {
    const std::string name = pod["metadata"]["name"].text();
    // Only what bears on placement, so that like pods share their needs.
    Doc spec = pod["spec"];
    for (const char* key : {"nodeName", "hostname", "subdomain", "schedulingGates"}) spec.erase(key);
    if (spec.has(kPinnedNodeKey)) spec.set("nodeName", spec[kPinnedNodeKey].text());
    try {
      PodNeeds needs = read_pod_needs(spec);
      const std::string likeness = to_json(
          Doc::array({to_doc(needs.requests), spec["nodeName"], spec["nodeSelector"], spec["affinity"],
                      spec["tolerations"], to_doc(needs.unweighed), role_of_pod(pod)}));
      const auto [entry, is_new] = known_needs.try_emplace(likeness, workload.needs.size());
      if (is_new) workload.needs.push_back(std::move(needs));
      workload.pods.push_back({.name = name,
                               .role = role_of_pod(pod),
                               .labels = from_doc<Labels>(pod["metadata"]["labels"]),
                               .needs = entry->second,
                               .node = pod["spec"]["nodeName"].text()});
    } catch (const InvalidInput& error) {
      throw fault_at(reading, pod, fmt::format("pod {}: {}", name, error.what()));
    }
  }
}

/// "tp=host, ep=clique, ep=host:preferred"
std::vector<std::pair<std::string, Pack>> read_pack_groups(std::string_view text) {
  std::vector<std::pair<std::string, Pack>> packs;
  for (const std::string_view item : split(text, ',')) {
    if (trim(item).empty()) continue;
    const auto sides = split(item, '=');
    const auto words = split(sides.back(), ':');
    const std::string_view strength = words.size() == 2 ? trim(words[1]) : "required";
    if (sides.size() != 2 || words.size() > 2 || words.empty() || trim(words[0]).empty() ||
        (strength != "required" && strength != "preferred"))
      throw InvalidInput("expected KIND=DOMAIN or KIND=DOMAIN:preferred, but found '{}'", trim(item));
    const std::string kind(trim(sides[0]));
    auto pack = std::ranges::find(packs, kind, &std::pair<std::string, Pack>::first);
    if (pack == packs.end()) pack = packs.insert(pack, {kind, {}});
    std::string& domain = strength == "required" ? pack->second.required : pack->second.preferred;
    if (!domain.empty()) throw InvalidInput("'{}' has two {} domains", kind, strength);
    domain = trim(words[0]);
  }
  return packs;
}

/// The kinds that pods have by their controller, each with the label that tells their groups apart.
const std::map<std::string, std::string>& controller_group_labels() {
  static const std::map<std::string, std::string> labels = {
      {"job", kJobNameLabel}, {"replica", kLwsGroupLabel}, {"role", ""}};
  return labels;
}

/// The tree that preflight tests. Pods hold a rank for each GPU; where others have GPUs, one without holds
/// none.
void build_layout(PodGang& gang, const ReadContext& reading) {
  GangSpec& workload = gang.workload;
  const auto gpus_of = [&](const WorkloadPod& pod) {
    const Amounts& requests = workload.needs[pod.needs].requests;
    return requests.contains(kGpuResource) ? requests.at(kGpuResource) : 0;
  };
  const bool any_gpus = std::ranges::any_of(workload.pods, gpus_of);
  const std::string stated = gang_setting(gang, reading, kRanksPerPodAnnotation);
  const int64_t each = parse_int(stated).value_or(0);
  if (!stated.empty() && each < 1) throw InvalidInput("{}: '{}' is no count", kRanksPerPodAnnotation, stated);
  Roster roster;
  for (int index = 0; index < std::ssize(workload.pods); ++index) {
    const int64_t gpus = gpus_of(workload.pods[index]);
    const auto no_objects = [](const ObjectAddress&) { return Doc(); };
    const auto slots = static_cast<int>(gang.pods[index]["metadata"][kSlotsKey].integer());
    const int64_t own =
        each > 0 ? each : membership_of(gang.pods[index], no_objects).processes.value_or(slots);
    const int64_t ranks = any_gpus && gpus == 0 ? 0 : own > 0 ? own : std::max<int64_t>(gpus, 1);
    if (ranks > kMaxWorldSize - std::ssize(workload.pod_of_rank))
      throw InvalidInput("a job may have at most {} ranks", kMaxWorldSize);
    if (ranks == 0) continue;
    GangMember& member =
        roster.members.emplace_back(GangMember{.name = workload.pods[index].name, .pod = gang.pods[index]});
    for (int64_t local = 0; local < ranks; ++local) {
      member.ranks.push_back(static_cast<int>(workload.pod_of_rank.size()));
      workload.pod_of_rank.push_back(index);
    }
  }
  workload.tree = build_tree(reading.layout ? *reading.layout : layout_of_pod(roster.members[0].pod), roster);
}

std::vector<GroupId> groups_of_kind(PodGang& gang, const std::string& kind) {
  const GroupTree& tree = gang.workload.tree;
  std::vector<GroupId> groups;
  if (const GroupKind* found = tree.find(kind)) {
    for (size_t index = 0; index < found->groups.size(); ++index)
      groups.push_back({static_cast<int>(found - tree.kinds.data()), index});
  } else if (const auto label = controller_group_labels().find(kind);
             label != controller_group_labels().end()) {
    groups = gang.group_by(kind, [&](size_t pod) {
      return kind == "role" ? gang.workload.pods[pod].role
                            : gang.pods[pod]["metadata"]["labels"][label->second].text();
    });
  }
  if (!groups.empty()) return groups;
  Strings known = {"role"};
  for (const GroupKind& other : tree.kinds) {
    if (!other.groups.empty() && other.name != "role") known.push_back(other.name);
  }
  throw InvalidInput("the pods form no groups of the kind '{}'; {}", kind, suggest(kind, known));
}

void add_own_constraints(PodGang& gang, const ReadContext& reading) {
  GangSpec& workload = gang.workload;
  const Pack whole{gang_setting(gang, reading, scheduling::kRequiredAnnotation),
                   gang_setting(gang, reading, scheduling::kPreferredAnnotation)};
  auto packs = read_pack_groups(gang_setting(gang, reading, scheduling::kPackGroupsAnnotation));
  const auto goes_by_rank = [](const auto& pack) { return !controller_group_labels().contains(pack.first); };
  if (std::ranges::any_of(packs, goes_by_rank) && !gang.knows_ranks(reading))
    std::erase_if(packs, goes_by_rank);
  if (std::ranges::any_of(packs, goes_by_rank)) build_layout(gang, reading);
  workload.rank_remaining_pods();

  std::string topology = gang_setting(gang, reading, scheduling::kTopologyAnnotation);
  if (topology.empty()) topology = reading.fallback_topology;
  if (topology.empty() && whole.required.empty() && whole.preferred.empty() && packs.empty()) return;
  if (topology.empty())
    throw InvalidInput("the pods name domains, but no topology in {}", scheduling::kTopologyAnnotation);
  workload.topology = find_topology(reading.topologies, topology);
  constrain(workload, {}, whole);
  for (const auto& [kind, pack] : packs) {
    with_context(kind, [&] { check_within(workload.topology, pack, whole, "the gang"); });
    for (const GroupId group : groups_of_kind(gang, kind)) constrain(workload, group, pack);
  }
}

/// Adds those of `absent` whose place no pod has taken, and returns their seats.
std::set<std::string> fill_empty_seats(std::vector<Doc>& pods, std::vector<Doc> absent) {
  std::set<std::string> filled;
  if (absent.empty()) return filled;
  std::set<std::string> taken;
  for (const Doc& pod : pods) taken.insert(seat_of_pod(pod));
  for (Doc& pod : absent) {
    const std::string seat = seat_of_pod(pod);
    if (!taken.contains(seat) && filled.insert(seat).second) pods.push_back(std::move(pod));
  }
  return filled;
}

}  // namespace

bool PodGang::knows_ranks(const ReadContext& reading) {
  const int64_t size = stated_gang_size(pods);
  if (std::ssize(pods) >= size) return true;
  const std::string lack = fmt::format("only {} of {} are known", pods.size(), count_of(size, "pod"));
  const auto waits = [](const WorkloadPod& pod) { return pod.node.empty(); };
  if (reading.running == nullptr && std::ranges::any_of(workload.pods, waits))
    throw InvalidInput(lack + ", and groups of ranks need them all");
  const std::string warning = lack + ", so groups of ranks are not judged";
  if (!contains(workload.warnings, warning)) workload.warnings.push_back(warning);
  return false;
}

std::vector<GroupId> PodGang::group_by(const std::string& kind,
                                       const std::function<std::string(size_t pod)>& name_of) {
  std::map<std::string, size_t> index_of;
  std::vector<std::pair<std::string, std::vector<int>>> named_pods;
  for (size_t pod = 0; pod < pods.size(); ++pod) {
    const std::string name = name_of(pod);
    if (name.empty()) continue;
    const auto [entry, is_new] = index_of.try_emplace(name, named_pods.size());
    if (is_new) named_pods.emplace_back(name, std::vector<int>());
    named_pods[entry->second].second.push_back(static_cast<int>(pod));
  }
  std::vector<GroupId> groups;
  if (named_pods.empty()) return groups;
  const int added = workload.add_kind(kind, "", named_pods);
  for (size_t index = 0; index < named_pods.size(); ++index) groups.push_back({added, index});
  return groups;
}

GangSpec read_pods(const std::string& name, std::vector<Doc> pods, const ReadContext& reading,
                   const std::vector<Doc>& companions, std::vector<Doc> absent) {
  check_pod_count(std::ssize(pods));
  PodGang gang{std::move(pods), {.kind = scheduling::kGangKind, .ns = reading.ns, .name = name}};
  if (gang.pods.empty()) return std::move(gang.workload);
  gang.workload.ns = namespace_for(gang.pods[0], reading);
  gang.workload.priority_class = gang.pods[0]["spec"]["priorityClassName"].text();
  const std::string order = gang_setting(gang, reading, kRankOrderAnnotation);
  const std::set<std::string> empty_seats = fill_empty_seats(gang.pods, std::move(absent));
  sort_by_rank(gang.pods, order.empty() ? std::nullopt : std::optional(from_doc<RankOrder>(order)));
  describe_pods(gang, reading);
  add_own_constraints(gang, reading);
  add_foreign_constraints(gang, reading, companions);
  if (!empty_seats.empty()) {
    std::vector<bool> gone(gang.pods.size());
    for (size_t pod = 0; pod < gone.size(); ++pod)
      gone[pod] = empty_seats.contains(seat_of_pod(gang.pods[pod]));
    gang.workload.remove_pods(gone);
  }
  constrain_by_affinity(gang.workload);
  return std::move(gang.workload);
}

}  // namespace muster::placement
