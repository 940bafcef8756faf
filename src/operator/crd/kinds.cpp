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

const std::vector<Definition>& definitions() {
  static const std::vector<Definition> all = {
      certification(),                                             //
      workload_run(),     workflow(), job(),       log_profile(),  //
      cluster_topology(), gang(),     group_map(),
  };
  return all;
}

}  // namespace muster::crd
