#include <algorithm>

#include "node/probe/benchmarks.h"
#include "node/probe/gemm_bench.h"

namespace muster::probe {
namespace {

GemmWork multiply_often(GemmBench& bench, int count) {
  GemmWork work;
  for (int left = count; left > 0; left -= GemmBench::kBatch)
    work.add(bench.run(std::min(left, GemmBench::kBatch)));
  return work;
}

}  // namespace

void run_gemm(Participant& node, Platform& platform) {
  node.begin_work();
  // All at once, as in training: the node's power and cooling are part of the test.
  node.in_parallel(platform.count(), [&](int index) {
    const std::unique_ptr<Device> device = platform.open(index);
    GemmBench bench(node, *device, node.place.drills.corrupt && index == 0);
    multiply_often(bench, node.options.warmups);
    for (int64_t cycle = 0; more_cycles(node.options, cycle); ++cycle) {
      node.records.figure(device->info().name, "gemmTFLOPs",
                          multiply_often(bench, node.options.iterations).tflops());
    }
  });
}

}  // namespace muster::probe
