#include "features/placement/emit/pod_gangs.h"

#include <algorithm>
#include <set>

namespace muster::placement {
namespace {

/// A PodGang, a group config or a podgroup.
struct PackedPods {
  const Doc* pack;
  std::set<std::string> pods;
};

void add_packed_pods(const Doc& spec, std::vector<PackedPods>& all) {
  const auto pack_in = [](const Doc& part) { return &part["topologyConstraint"]["packConstraint"]; };
  PackedPods gang{pack_in(spec)};
  std::map<std::string, std::set<std::string>> groups;
  for (const Doc& group : spec["podgroups"].items()) {
    std::set<std::string>& pods = groups[group["name"].text()];
    for (const Doc& pod : group["podReferences"].items()) pods.insert(pod["name"].text());
    gang.pods.insert(pods.begin(), pods.end());
    all.push_back({pack_in(group), pods});
  }
  for (const Doc& config : spec["topologyConstraintGroupConfigs"].items()) {
    PackedPods& packed = all.emplace_back(PackedPods{pack_in(config)});
    for (const Doc& name : config["podGroupNames"].items())
      packed.pods.insert(groups[name.text()].begin(), groups[name.text()].end());
  }
  all.push_back(std::move(gang));
}

}  // namespace

void check_pod_gangs(const GangSpec& workload, const std::vector<Doc>& objects, Placement& audited) {
  std::vector<PackedPods> all;
  for (const Doc& object : objects) {
    if (object["kind"].text() == "PodGang" && namespace_of(object) == workload.ns)
      add_packed_pods(object["spec"], all);
  }
  const auto is_referred_to = [&](const WorkloadPod& pod) {
    return std::ranges::any_of(all, [&](const PackedPods& packed) { return packed.pods.contains(pod.name); });
  };
  if (std::ranges::none_of(workload.pods, is_referred_to)) return;
  for (Judgement& judgement : audited.judgements) {
    const Constraint& constraint = workload.constraints[judgement.constraint];
    const std::vector<int> pods = workload.pods_of(constraint.group);
    const auto asks_it = [&](const PackedPods& packed) {
      const std::string key = (*packed.pack)[constraint.required ? "required" : "preferred"].text();
      return workload.topology.depth_of(key) >=
                 std::max(1, workload.topology.depth_of(constraint.level.key)) &&
             std::ranges::all_of(pods,
                                 [&](int pod) { return packed.pods.contains(workload.pods[pod].name); });
    };
    judgement.propagated = std::ranges::any_of(all, asks_it);
    if (!*judgement.propagated && judgement.not_propagated.empty())
      judgement.not_propagated = "no PodGang asks it of all these pods together";
  }
}

}  // namespace muster::placement
