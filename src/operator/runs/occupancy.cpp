#include "operator/runs/occupancy.h"

#include "clients/kube/object.h"
#include "operator/runs/other_work.h"

namespace muster::runs {
namespace {

kube::Selection unfinished_pods() { return {.fields = kube::kUnfinishedFields}; }

void trim_to_occupant(Doc& pod) {
  Doc kept = kube::new_object(kube::kPods, kube::key_of(pod));
  kept.add("occupant", to_doc(read_occupant(pod)));
  pod = std::move(kept);
}

Occupant occupant_in(const Doc& trimmed) { return from_doc<Occupant>(trimmed["occupant"]); }

}  // namespace

std::set<std::string> busy_nodes(const kube::Client& client, bool cpu_check) {
  std::set<std::string> busy;
  client.for_each(kube::kPods, unfinished_pods(), [&](const Doc& pod) {
    if (const Occupant occupant = read_occupant(pod); occupant.occupies(cpu_check))
      busy.insert(occupant.node);
  });
  return busy;
}

Occupancy::Occupancy(const kube::Client& client)
    : pods_(client, kube::kPods, unfinished_pods(), trim_to_occupant) {
  pods_.add_index("node", [](const Doc& pod) {
    const Occupant occupant = occupant_in(pod);
    return occupant.occupies(true) ? occupant.node : "";
  });
  pods_.add_index("waits", [](const Doc& pod) {
    const Occupant occupant = occupant_in(pod);
    return occupant.occupies(true) && occupant.unschedulable_since ? "yes" : "";
  });
  pods_.start();
}

std::string Occupancy::claim_against(const Doc& check, bool cpu_check) const {
  const std::string own = kube::uid_of(check);
  // One pod that can never be placed must not end every check.
  const std::optional<Time> began = kube::parse_time(check["metadata"]["creationTimestamp"].text());
  for (const Doc& pod : pods_.find_by("waits", "yes")) {
    if (const Occupant occupant = occupant_in(pod);
        occupant.run != own && occupant.unschedulable_since >= began)
      return "it gave way to a pod that could not be scheduled";
  }
  for (const Doc& node : check["spec"]["target"]["nodeNames"].items()) {
    for (const Doc& pod : pods_.find_by("node", node.text())) {
      if (const Occupant occupant = occupant_in(pod); occupant.run != own && occupant.occupies(cpu_check))
        return std::string("it gave way to a pod on ").append(node.text());
    }
  }
  return "";
}

}  // namespace muster::runs
