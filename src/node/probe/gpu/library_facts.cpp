#include <algorithm>

#include "node/probe/failure.h"
#include "node/probe/gpu/inventory.h"
#include "node/probe/gpu/libraries.h"
#include "node/probe/setup.h"

namespace muster::probe {

void add_gpu_library_facts(SetupFacts& facts) {
  const GpuInventory inventory = take_inventory();
  if (inventory.driver.empty()) {
    facts["driverProblem"] = inventory.problem;
    return;
  }
  facts["driver"] = inventory.driver;
  const auto lost = std::ranges::count(inventory.gpus, true, &GpuFacts::lost);
  facts["gpus"] = std::to_string(std::ssize(inventory.gpus) - lost);
  facts["lostGpus"] = std::to_string(lost);
  for (const GpuFacts& gpu : inventory.gpus) {
    if (!gpu.lost) facts["gpuModel"] = gpu.name;
    if (!gpu.clique.empty()) facts["clique"] = gpu.clique;
  }
  try {
    const cuda::Api api;
    if (const cuda::Result result = api.init(0); result != cuda::kSuccess)
      facts["cudaProblem"] = api.describe(result);
  } catch (const Failure& failure) {
    facts["cudaProblem"] = failure.what();
  }
  try {
    facts["nccl"] = nccl::Api().release();
  } catch (const Failure& failure) {
    facts["ncclProblem"] = failure.what();
  }
}

}  // namespace muster::probe
