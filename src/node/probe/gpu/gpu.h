#pragma once

#include <memory>

#include "node/probe/device.h"
#include "node/probe/participant.h"

namespace muster::probe {

/// Sets the variables that CUDA and NCCL read. Called before there is a second thread.
void prepare_gpu_environment(Test test);

/// The node's GPUs, once the libraries that the test needs are loaded and no GPU is missing or in use.
/// Throws Failure.
std::unique_ptr<Platform> open_gpus(Participant& node);

/// Prints what GPUs the node has, without touching their work.
void print_survey();
/// Prints their cliques, fabric health, NVLinks and byte counters, and returns the exit status.
int print_fabric();

}  // namespace muster::probe
