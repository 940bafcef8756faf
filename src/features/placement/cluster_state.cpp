#include "features/placement/cluster_state.h"

#include <algorithm>

#include "base/error.h"
#include "formats/doc/fields.h"
#include "model/cluster/labels.h"

namespace muster::placement {
namespace {

std::string why_unusable(const Node& node) {
  if (!node.not_ready.empty()) return "not ready";
  // Even for a pod that tolerates every taint.
  if (is_marked_convicted(node)) return kConvictedWords;
  if (const std::string* fabric = node.label(kFabricHealthLabel);
      fabric != nullptr && *fabric == kFabricDegraded)
    return kDegradedWords;
  return node.cordoned ? "cordoned" : "";
}

Vacancy vacancy_of(const Node& node) {
  Vacancy vacancy{.allocatable = node.resources,
                  .unusable = why_unusable(node),
                  .lists_resources = !node.allocatable.empty()};
  with_context(fmt::format("node {}", node.name), [&] {
    for (const auto& [resource, quantity] : node.allocatable)
      vacancy.allocatable[resource] = parse_amount(resource, quantity);
  });
  if (vacancy.lists_resources) return vacancy;
  if (node.gpus) vacancy.allocatable.try_emplace(kGpuResource, *node.gpus);
  vacancy.gpus_unknown = !vacancy.allocatable.contains(kGpuResource);
  return vacancy;
}

}  // namespace

int64_t Vacancy::spare(const std::string& resource) const {
  int64_t total = kLargestAmount;
  if (const auto listed = allocatable.find(resource); listed != allocatable.end()) {
    total = listed->second;
  } else if (resource.starts_with(kHostPortPrefix)) {
    total = 1;
  } else if (lists_resources && (contains(resource, "/") || resource.starts_with("hugepages-"))) {
    total = 0;
  }
  const auto taken = used.find(resource);
  if (taken == used.end()) return total;
  return gpus_unknown && resource == kGpuResource ? 0 : std::max<int64_t>(0, total - taken->second);
}

ClusterState::ClusterState(Cluster cluster) : cluster_(std::move(cluster)) {
  vacancies_.reserve(nodes().size());
  for (const Node& node : nodes()) vacancies_.push_back(vacancy_of(node));
}

int ClusterState::index_of(std::string_view node) const {
  const Node* found = cluster_.find(node);
  return found == nullptr ? -1 : static_cast<int>(found - nodes().data());
}

void ClusterState::avoid(std::string_view node, const std::string& why) {
  const int index = index_of(node);
  if (index >= 0 && vacancies_[index].unusable.empty()) vacancies_[index].unusable = why;
}

void ClusterState::occupy(const Doc& pod, std::string_view node) {
  const int index = index_of(node);
  if (index < 0 || has_ended(pod)) return;
  Resident resident{namespace_of(pod), from_doc<Labels>(pod["metadata"]["labels"]),
                    static_cast<size_t>(index)};
  try {
    const PodNeeds needs = read_pod_needs(pod["spec"]);
    add_amounts(vacancies_[index].used, needs.requests);
    for (const PodTerm& term : needs.anti_affinity)
      resident.anti_affinity.push_back(term.of_pod(resident.ns, resident.labels));
  } catch (const InvalidInput& error) {
    throw InvalidInput("pod {}: {}", pod["metadata"]["name"].text(), error.what());
  }
  residents_.push_back(std::move(resident));
}

bool has_ended(const Doc& pod) {
  const std::string phase = pod["status"]["phase"].text();
  return phase == "Succeeded" || phase == "Failed";
}

bool is_live(const Doc& pod) { return !has_ended(pod) && pod["metadata"]["deletionTimestamp"].is_null(); }

std::string namespace_of(const Doc& object) {
  const std::string ns = object["metadata"]["namespace"].text();
  return ns.empty() ? "default" : ns;
}

}  // namespace muster::placement
