#include "backends/kubernetes/clearing.h"

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/pod_watch.h"
#include "clients/kube/object.h"

namespace muster::kubernetes {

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
