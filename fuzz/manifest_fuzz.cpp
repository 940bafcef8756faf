// Any lines added to a sound manifest give a plan or a refusal. The first byte chooses the kind.

#include "fuzz.h"
#include "model/cluster/inventory.h"
#include "model/manifest/manifest.h"
#include "run/engine/driver.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  static const Catalog catalog = Catalog::load();
  static const Cluster cluster =
      read_inventory("a[1-5] gpus=4 model=GB200 clique=x\nb[1-2] gpus=8\nc", "nodes");
  if (size == 0) return 0;
  const std::string start = data[0] % 2 == 0 ? "spec:\n categories: [{domain: communication, variant: "
                                               "nccl-all-reduce}, {domain: compute, variant: gemm}]\n "
                                             : "spec:\n numNodes: 2\n framework: {exec: {command: [a]}}\n ";
  try {
    const Certification certification =
        read_manifest(start + std::string(fuzz::as_text(data + 1, size - 1)), "input");
    check_options(certification, catalog, false);
    Run run{.cluster = cluster};
    for (WorkflowSpec& spec : resolve_workflows(certification, catalog, cluster, false)) {
      spec.repeat_count = std::min(spec.repeat_count, 3);
      run.workflows.push_back({std::move(spec)});
    }
    plan_ahead(run);
  } catch (const InvalidInput&) {
  } catch (const CouldNotTest&) {
  }
  return 0;
}
