#include "gate/enrolment.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/random.h"
#include "gate/gang.h"
#include "place/gate_contract.h"

namespace muster::gate {

void enrol(Doc& pod, const std::string& unique, const ObjectLookup& lookup) {
  if (pod["metadata"]["labels"][placement::kOptInLabel].text() != "enabled") return;
  if (is_bound(pod)) throw InvalidInput("a pod with a nodeName cannot be placed");
  const bool named = pod["metadata"]["labels"].has(placement::kGangLabel);
  const bool sized = pod["metadata"]["annotations"].has(placement::kGangSizeAnnotation);
  if (named && !sized)
    throw InvalidInput(fmt::format("the label {} needs the annotation {}", placement::kGangLabel,
                                   placement::kGangSizeAnnotation));
  if (!named) {
    const Membership member = membership_of(pod, lookup);
    if (!member.obstacle.empty() && !sized)
      throw InvalidInput("the pod cannot wait for its gang: " + member.obstacle);
    // A new Job of an old name is a new gang.
    const uint64_t hash = Random(stable_hash(member.alone() ? unique : member.id)).next() & 0xffffff;
    const std::string name = member.name.substr(0, member.name.find_last_not_of('-') + 1);
    kube::at(pod, {"metadata", "labels"})
        .set(placement::kGangLabel, fmt::format("{}-{:06x}", kube::dns_label(name, 56), hash));
    if (!sized)
      kube::at(pod, {"metadata", "annotations"})
          .set(placement::kGangSizeAnnotation, std::to_string(member.size));
  }
  if (!is_gated(pod))
    kube::at(pod, {"spec", "schedulingGates"}).push(Doc::object({{"name", placement::kPlacementGate}}));
}

}  // namespace muster::gate
