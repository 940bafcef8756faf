#pragma once

#include <array>
#include <functional>

#include "node/probe/gpu/context.h"

namespace muster::probe {

/// A CUDA stream whose waits sleep, and give up when the work has made no progress for the timeout. One
/// thread at a time may use it. All throw Failure.
class GpuQueue {
 public:
  GpuQueue(GpuContext& own_gpu, Priority priority);

  /// Called after queueing work on so many bytes. It marks the queue now and then, so that much work which
  /// takes long is told from work that is stuck.
  void note_work(uint64_t bytes);
  void wait();
  /// Throws if the GPU has failed. A library's error says little about whose fault it is; this does.
  void check_health();

  GpuContext& gpu;
  cuda::Stream stream = nullptr;
  /// If set, called again and again during a wait; it may throw.
  std::function<void()> while_waiting;

 private:
  template <class Handle>
  void await(cuda::Result (*query)(Handle), Handle handle);
  void await_oldest_mark();

  std::array<cuda::Event, 64> marks_{};
  uint64_t marks_set_ = 0;
  uint64_t marks_passed_ = 0;
  uint64_t bytes_between_marks_ = 0;
  uint64_t unmarked_bytes_ = 0;
};

}  // namespace muster::probe
