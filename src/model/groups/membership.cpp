#include "model/groups/membership.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/groups/launchers.h"

namespace muster {
namespace {

/// What the workload is told counts for more than the number that its pod bears.
void take_node_rank(const Rendezvous& rendezvous, Membership& gang) {
  gang.node_rank = gang.index;
  if (!rendezvous.is_static()) {
    gang.order_unknown = fmt::format("torchrun's {} rendezvous gives out the ranks when the job starts",
                                     printable(*rendezvous.backend));
  } else if (rendezvous.node_count().value_or(gang.size) != gang.size) {
    gang.order_unknown = fmt::format("the workload is told of {}, but its gang has {}",
                                     count_of(*rendezvous.node_count(), "node"), count_of(gang.size, "pod"));
  } else if (const std::optional<int> told = small_count(rendezvous.node_rank)) {
    gang.node_rank = told;
    gang.source = "the node ranks that the workload is started with";
  } else if (rendezvous.node_rank) {
    gang.order_unknown =
        fmt::format("the node rank '{}' is worked out when the job starts", printable(*rendezvous.node_rank));
  } else if (!gang.index) {
    gang.order_unknown = "the pods bear no indices";
  }
}

bool stands_alone(const Doc& pod, const Rendezvous& rendezvous) {
  return rendezvous.node_count() == 1 ||
         pod["metadata"]["annotations"][kIndependentAnnotation].text() == "true";
}

}  // namespace

bool is_independent(const Doc& pod) { return stands_alone(pod, rendezvous_of_pod(pod)); }

Membership membership_of(const Doc& pod, const ObjectLookup& lookup) {
  const Doc& metadata = pod["metadata"];
  const Rendezvous rendezvous = rendezvous_of_pod(pod);
  Membership membership = stands_alone(pod, rendezvous)
                              ? Membership()
                              : gang_by_launcher(pod, rendezvous, lookup).value_or(Membership());
  if (membership.alone()) {
    membership.name = metadata[metadata["name"].text().empty() ? "generateName" : "name"].text();
  } else {
    take_node_rank(rendezvous, membership);
  }
  if (const std::optional<int> processes = small_count(rendezvous.processes); processes > 0)
    membership.processes = processes;
  return membership;
}

}  // namespace muster
