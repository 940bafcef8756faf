#include "features/placement/read/manifest_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "features/placement/cluster_state.h"
#include "formats/doc/parse.h"

namespace muster::placement {

InvalidInput fault_at(const ReadContext& reading, const Doc& where, const std::string& cause) {
  return InvalidInput{fmt::format("{}: {}", place(reading.source, where.line()), cause)};
}

int64_t count_in(const ReadContext& reading, const Doc& parent, const char* key, int64_t otherwise,
                 int64_t least) {
  const Doc& value = parent[key];
  if (value.is_null()) return otherwise;
  const int64_t count = parse_int(value.text()).value_or(-1);
  if (count < least || count > kMostPods)
    throw fault_at(reading, value,
                   fmt::format("{} must be a whole number from {} to {}", key, least, kMostPods));
  return count;
}

void check_pod_count(int64_t count) {
  if (count > kMostPods) throw InvalidInput("a workload may have at most {} pods", kMostPods);
}

std::string namespace_for(const Doc& object, const ReadContext& reading) {
  const std::string ns = object["metadata"]["namespace"].text();
  return ns.empty() ? reading.ns : ns;
}

std::vector<const Doc*> live_pods(const ReadContext& reading, const std::string& ns) {
  std::vector<const Doc*> pods;
  for (const Doc& pod : *reading.running) {
    if (pod["kind"].text() == "Pod" && namespace_for(pod, reading) == ns && is_live(pod))
      pods.push_back(&pod);
  }
  return pods;
}

TopologyLevel level_of_key(const GangSpec& workload, const std::string& key) {
  if (const int depth = workload.topology.depth_of(key); depth > 0)
    return workload.topology.levels[depth - 1];
  if (key == kHostnameLabel) return {"host", key};
  return {key == kCliqueLabel ? "clique" : key.substr(key.rfind('/') + 1), key};
}

void constrain_by_affinity(GangSpec& workload) {
  std::map<std::string, std::pair<PodTerm, std::set<int>>> carriers;
  for (int index = 0; index < std::ssize(workload.pods); ++index) {
    const WorkloadPod& pod = workload.pods[index];
    for (const PodTerm& written : workload.needs[pod.needs].affinity) {
      const PodTerm term = written.of_pod(workload.ns, pod.labels);
      carriers.try_emplace(term.identity(), term, std::set<int>()).first->second.second.insert(index);
    }
  }
  int count = 0;
  for (auto& [text, entry] : carriers) {
    auto& [term, members] = entry;
    // Each carrier needs some pod that it is aimed at beside it. Keeping them all with the first is enough.
    const auto target = std::ranges::find_if(workload.pods, [&, &aimed = term](const WorkloadPod& pod) {
      return aimed.matches(workload.ns, pod.labels);
    });
    if (target == workload.pods.end()) continue;
    members.insert(static_cast<int>(target - workload.pods.begin()));
    const int kind =
        workload.add_kind(fmt::format("affinity-{}", count++), "", {{"", {members.begin(), members.end()}}});
    workload.constraints.push_back({{kind, 0}, level_of_key(workload, term.key)});
  }
}

}  // namespace muster::placement
