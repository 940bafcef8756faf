#pragma once

#include <memory>

#include "node/probe/gpu/queue.h"

namespace muster::probe {

// Both throw Failure.

std::unique_ptr<Device> open_gpu_device(GpuContext& gpu, Priority priority);

/// `scratch` is one word on the GPU, for barriers.
std::unique_ptr<Communicator> connect_nccl(GpuQueue& queue, Word* scratch, Rank& rank,
                                           const ConnectOptions& route);

}  // namespace muster::probe
