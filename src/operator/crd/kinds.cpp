#include "operator/crd/kinds.h"

#include "logs/log_profile_schema.h"

namespace muster::crd {

Definition log_profile() {
  return {.kind = "LogProfile",
          .plural = "logprofiles",
          .description = "How to read steps, checkpoints and bandwidth from a workload's log",
          .namespaced = false,
          .spec = log_profile_schema(),
          .immutable = false,
          .columns = {{"Layout", ".spec.timestamp.layout"}}};
}

Definition conviction() {
  const Schema text = Schema::string();
  return {.kind = "Conviction",
          .plural = "convictions",
          .description =
              "A charge that stands against a node. It only shows the operator's ledger: end it with muster "
              "retest, or muster convictions --release",
          .namespaced = false,
          .in_nvcre = false,
          .spec = Schema::record({{"node", text},
                                  {"device", text},
                                  {"category", text},
                                  {"reason", text},
                                  {"message", text},
                                  {"since", text}}),
          .immutable = false,
          .columns = {{"Node", ".spec.node"},
                      {"Device", ".spec.device"},
                      {"Reason", ".spec.reason"},
                      {"Category", ".spec.category"},
                      {"Message", ".spec.message", "string", true}}};
}

const std::vector<Definition>& definitions() {
  static const std::vector<Definition> all = {
      certification(),                                             //
      workload_run(),     workflow(), job(),       log_profile(),  //
      cluster_topology(), gang(),     group_map(), conviction(),
  };
  return all;
}

}  // namespace muster::crd
