// Any manifest gives a workload or an InvalidInput. A workload is placed whole or not at all, with every
// required constraint kept, and can be emitted for each scheduler.

#include <algorithm>

#include "base/error.h"
#include "features/placement/emit/emit.h"
#include "features/placement/placement.h"
#include "features/placement/read/reading.h"
#include "formats/doc/parse.h"
#include "fuzz.h"
#include "model/cluster/inventory.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  using namespace muster::placement;
  constexpr size_t kMostFuzzedPods = 200;
  static const ClusterState site(
      read_inventory("a[1-3] s=1 c=a nvidia.com/gpu.count=4\nb[1-5] s=1 c=b\nc[1-2] s=2 c=\n", "nodes"));
  const Topology topology{"gb200", {{"spine", "s"}, {"clique", "c"}, {"host", kHostnameLabel}}, "clique"};
  try {
    const std::vector<Doc> objects = objects_in(parse_documents(fuzz::as_text(data, size), "input"));
    const GangSpec workload = read_workload(objects, {.topologies = {topology}});
    if (workload.pods.size() > kMostFuzzedPods ||
        !std::ranges::all_of(workload.pods, &std::string::empty, &WorkloadPod::node))
      return 0;
    const Placement placed = place_gang(workload, site);
    fuzz::require(
        std::ranges::count(placed.nodes, "") == (placed.refusal.empty() ? 0 : std::ssize(workload.pods)),
        "all or nothing");
    for (const Judgement& judgement : placed.judgements) {
      fuzz::require(judgement.satisfied || !judgement.why.empty(), "a miss is explained");
      fuzz::require(judgement.satisfied || !placed.refusal.empty() ||
                        !workload.constraints[judgement.constraint].required,
                    "no required constraint is broken");
    }
    for (const EmitTarget scheduler :
         {EmitTarget::kGrove, EmitTarget::kKai, EmitTarget::kVolcano, EmitTarget::kKueue})
      emit(workload, workload_object(objects, "input"), scheduler, "queue");
  } catch (const InvalidInput&) {
    return 0;
  }
  return 0;
}
