#include "features/placement/read/pod_identity.h"

#include <algorithm>

#include "base/text.h"
#include "model/groups/launcher_keys.h"
#include "model/groups/membership.h"
#include "model/groups/rendezvous.h"
#include "model/scheduling/gate_contract.h"

namespace muster::placement {
namespace {

/// The indices that controllers label their pods with, the slowest first.
std::vector<int64_t> rank_key(const Doc& pod) {
  const Doc& metadata = pod["metadata"];
  const std::string role = role_of_pod(pod);
  std::vector<int64_t> key;
  for (const char* label :
       {kNodeRankKey, kGroveSetReplicaLabel, kLwsGroupLabel, kJobSetIndexLabel, kReplicaTypeLabel,
        kReplicaIndexLabel, kLwsWorkerLabel, kCompletionIndexKey, "apps.kubernetes.io/pod-index"}) {
    const Doc& value = metadata[metadata["labels"].has(label) ? "labels" : "annotations"][label];
    const bool leads = role == "master" || role == "launcher";
    key.push_back(label == kReplicaTypeLabel ? int64_t{leads ? 0 : 1} : parse_int(value.text()).value_or(0));
  }
  return key;
}

/// What the workloads are told counts for more than their pods' indices, if it gives each place to one pod.
bool sort_by_told_rank(std::vector<Doc>& pods) {
  std::vector<Doc*> places(pods.size());
  for (Doc& pod : pods) {
    const Rendezvous rendezvous = rendezvous_of_pod(pod);
    const std::optional<int> rank = small_count(rendezvous.node_rank);
    if (!rendezvous.is_static() || !rank || *rank >= std::ssize(pods) || places[*rank] != nullptr)
      return false;
    places[*rank] = &pod;
  }
  std::vector<Doc> sorted;
  sorted.reserve(pods.size());
  for (Doc* pod : places) sorted.push_back(std::move(*pod));
  pods = std::move(sorted);
  return true;
}

}  // namespace

std::string host_of_pod(const Doc& pod) {
  const std::string host = pod["spec"]["hostname"].text();
  return host.empty() ? pod["metadata"]["name"].text() : host;
}

std::string seat_of_pod(const Doc& pod) {
  const Doc& metadata = pod["metadata"];
  const std::string rank =
      metadata[metadata["labels"].has(kNodeRankKey) ? "labels" : "annotations"][kNodeRankKey].text();
  return rank.empty() ? host_of_pod(pod) : "rank " + rank;
}

int64_t stated_gang_size(const std::vector<Doc>& pods) {
  int64_t size = 0;
  for (const Doc& pod : pods)
    size = std::max(
        size, parse_int(pod["metadata"]["annotations"][scheduling::kGangSizeAnnotation].text()).value_or(0));
  return size;
}

std::string role_of_pod(const Doc& pod) {
  const Doc& labels = pod["metadata"]["labels"];
  for (const char* key : {kJobSetRoleLabel, kReplicaTypeLabel, kKubeflowRoleLabel}) {
    if (labels.has(key)) return to_lower(labels[key].text());
  }
  if (!labels.has(kLwsWorkerLabel)) return "pod";
  return labels[kLwsWorkerLabel].text() == "0" ? "leader" : "worker";
}

void sort_by_rank(std::vector<Doc>& pods, std::optional<RankOrder> stated) {
  if (!stated && sort_by_told_rank(pods)) return;
  const RankOrder order = stated.value_or(RankOrder::kIndex);
  struct Ranked {
    std::vector<int64_t> key;
    std::string host;
    Doc* pod;
  };
  std::vector<Ranked> ranked;
  ranked.reserve(pods.size());
  for (Doc& pod : pods)
    ranked.push_back({goes_by_name(order) ? std::vector<int64_t>() : rank_key(pod), ranked_name(pod), &pod});
  std::stable_sort(ranked.begin(), ranked.end(), [&](const Ranked& a, const Ranked& b) {
    if (a.key != b.key) return a.key < b.key;
    return ranks_before(order, a.host, b.host);
  });
  std::vector<Doc> sorted;
  sorted.reserve(pods.size());
  for (const Ranked& entry : ranked) sorted.push_back(std::move(*entry.pod));
  pods = std::move(sorted);
}

}  // namespace muster::placement
