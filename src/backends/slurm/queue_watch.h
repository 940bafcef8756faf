#pragma once

#include <optional>
#include <vector>

#include "clients/slurm/inquiry.h"
#include "clients/slurm/jobs.h"
#include "run/engine/backend.h"

namespace muster {

/// Halts a run once another job waits for the nodes that it holds. It never blocks.
class QueueWatch {
 public:
  explicit QueueWatch(slurm::Holding held) : held_(std::move(held)) {}

  void watch(Poller& poller);
  /// Call after each turn of the poller. Adds a RunHalted, once at most.
  void collect(std::vector<Event>& events);

 private:
  slurm::Holding held_;
  std::optional<slurm::Inquiry> inquiry_;
  Time next_look_;
};

}  // namespace muster
