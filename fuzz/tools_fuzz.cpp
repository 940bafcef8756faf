// The outputs of small tools: nvidia-smi's tables, DCGM's, ibstat, mlxlink, perftest and nvbandwidth.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  constexpr auto kOpenings = std::to_array<const char*>(
      {"| NVIDIA-SMI 1 Driver Version: 1 |\n", "GPU 0: NVIDIA B200\n", "GPU0 GPU1 CPU Affinity\n",
       "| Diagnostic | Result |\n", "CA 'mlx5_0'\n", "Operational Info\n", "RDMA_Write BW Test\n",
       "nvbandwidth Version: 1\n", "{\"nvbandwidth\": {\"testcases\": [",
       "Infiniband device 'mlx5_0' port 1 status:\n", "{'loss': 1, 'learning_rate': 1}\n",
       "# muster start node=0 nodes=1 test=rails\n"});
  if (size == 0) return 0;
  fuzz::check_inspection(kOpenings.at(data[0] % kOpenings.size()) +
                         std::string(fuzz::as_text(data + 1, size - 1)));
  return 0;
}
