#include "features/placement/topology.h"
#include "model/scheduling/gate_contract.h"
#include "operator/crd/kinds.h"

namespace muster::crd {

Definition cluster_topology() {
  return {
      .kind = "ClusterTopology",
      .plural = "clustertopologies",
      .description = "The levels of a cluster's topology, and the one at which gangs are packed by default",
      .namespaced = false,
      .in_nvcre = false,
      .spec = placement::topology_schema(),
      .immutable = false,
      .columns = {{"Preferred", ".spec.preferredPackDomain"}}};
}

Definition gang() {
  const Schema text = Schema::string();
  const Schema seat =
      Schema::record({{"name", text},
                      {"uid", text},
                      {"node", text, "Where it runs, or has room reserved."},
                      {"latest", Schema::boolean(), "It is being released, or was withdrawn."}});
  return {
      .kind = scheduling::kGangKind,
      .plural = "gangs",
      .description = "What became of the pods that share the label muster.dev/gang. The operator keeps it",
      .in_nvcre = false,
      .immutable = false,
      .status = {{"phase", text, "Waiting, Invalid, Refused, Releasing, Placed, Withdrawn or Finished."},
                 {"needed", Schema::integer(0), "How many pods must be placed together."},
                 {"fit", Schema::integer(0), "How many of them fit."},
                 {"score", text, "From 0 to 1: how nearly the constraints are met."},
                 {"pods", Schema::list(seat), "The pods that this status is about."},
                 {"constraints", Schema::list(Schema::any()),
                  "Each with its outcome; the unsatisfied first."},
                 {"warnings", Schema::list(text)},
                 {"releasedAt", text, "When the last gate was lifted."},
                 {"avoidedNodes", Schema::list(text), "Nodes that did not take the pods sent to them."},
                 {"avoidedUntil", text}},
      .columns = {{"Phase", ".status.phase"},
                  {"Fit", ".status.fit", "integer"},
                  {"Needed", ".status.needed", "integer"},
                  {"Score", ".status.score"},
                  {"Message", ".status.conditions[?(@.type==\"Placed\")].message", "string", true}}};
}

}  // namespace muster::crd
