#include "features/placement/placement_doc.h"

#include <set>

#include "base/hostlist.h"
#include "formats/doc/fields.h"

namespace muster::placement {

Doc judgement_to_doc(const GangSpec& workload, const Judgement& judgement) {
  const Constraint& constraint = workload.constraints[judgement.constraint];
  Doc doc = Doc::object({{"group", workload.name_of(constraint.group)},
                         {"domain", constraint.level.domain},
                         {"key", constraint.level.key},
                         {"kind", constraint.required ? "required" : "preferred"},
                         {"origin", name_of(constraint.origin)},
                         {"propagated", to_doc(judgement.propagated)},
                         {"satisfied", judgement.satisfied},
                         {"score", judgement.score}});
  for (const auto& [key, text] : {std::pair("reached", &judgement.reached),
                                  {"reachedValue", &judgement.reached_value},
                                  {"why", &judgement.why},
                                  {"whyNotPropagated", &judgement.not_propagated}}) {
    if (!text->empty()) doc.add(key, *text);
  }
  return doc;
}

Doc placement_to_doc(const GangSpec& workload, const Placement& placement) {
  Doc pods = Doc::array();
  Doc waiting = Doc::array();
  std::set<std::string> nodes;
  for (size_t pod = 0; pod < workload.pods.size() && placement.refusal.empty(); ++pod) {
    if (placement.nodes[pod].empty()) {
      waiting.push(workload.pods[pod].name);
    } else {
      pods.push(Doc::object({{"name", workload.pods[pod].name}, {"node", placement.nodes[pod]}}));
      nodes.insert(placement.nodes[pod]);
    }
  }
  Doc constraints = Doc::array();
  for (const Judgement& judgement : placement.judgements)
    constraints.push(judgement_to_doc(workload, judgement));
  return Doc::object(
      {{"workload",
        Doc::object({{"kind", workload.kind}, {"namespace", workload.ns}, {"name", workload.name}})},
       {"topology", workload.topology.name},
       {"needed", placement.needed},
       {"fit", placement.fit},
       {"refusal", placement.refusal.empty() ? Doc() : Doc(placement.refusal)},
       {"score", placement.score},
       {"exhaustive", placement.exhaustive},
       {"nodeList", compress_hostlist({nodes.begin(), nodes.end()})},
       {"pods", std::move(pods)},
       {"unplaced", std::move(waiting)},
       {"constraints", std::move(constraints)},
       {"warnings", to_doc(placement.warnings)}});
}

}  // namespace muster::placement
