#include "node/probe/gpu/queue.h"

#include <algorithm>
#include <thread>

namespace muster::probe {

GpuQueue::GpuQueue(GpuContext& own_gpu, Priority priority) : gpu(own_gpu) {
  const cuda::Api& cuda = gpu.libraries.cuda;
  // Lower numbers go first, and 0 is the last.
  gpu.drive("creating a stream", cuda.create_stream, &stream, cuda::kStreamNonBlocking,
            priority == Priority::kBackground ? 0 : -1);
  for (cuda::Event& mark : marks_)
    gpu.drive("creating an event", cuda.create_event, &mark, cuda::kEventDisableTiming);
  // Far enough apart to cost nothing: about a tenth of a millisecond at the speed of memory.
  size_t free = 0;
  size_t total = 0;
  gpu.drive("asking for the memory's size", cuda.memory_info, &free, &total);
  bytes_between_marks_ = total / 256;
}

template <class Handle>
void GpuQueue::await(cuda::Result (*query)(Handle), Handle handle) {
  using std::chrono::microseconds;
  const Time deadline = current_time() + gpu.node.options.timeout;
  // Well before the other nodes give up, whose failure would end this one with no message.
  const Duration presence_period = std::min<Duration>(gpu.node.options.timeout / 4, std::chrono::seconds(2));
  Time presence_due = current_time() + presence_period;
  const auto finished = [&] {
    const cuda::Result result = query(handle);
    if (result != cuda::kNotReady) gpu.check(result, "running work");
    return result == cuda::kSuccess;
  };
  // Times come from events on the GPU, so sleeping here costs no accuracy.
  for (microseconds pause(20); !gpu.call(finished); pause = std::min(pause * 2, microseconds(500))) {
    if (while_waiting) while_waiting();
    if (current_time() > presence_due) {
      gpu.call([&] { gpu.check_presence("its work does not end"); });
      presence_due = current_time() + presence_period;
    }
    if (current_time() > deadline) throw Failure(gpu.stuck());
    std::this_thread::sleep_for(pause);
  }
}

void GpuQueue::await_oldest_mark() {
  await(gpu.libraries.cuda.query_event, marks_[marks_passed_++ % marks_.size()]);
}

void GpuQueue::note_work(uint64_t bytes) {
  unmarked_bytes_ += bytes;
  if (unmarked_bytes_ < bytes_between_marks_) return;
  unmarked_bytes_ = 0;
  if (marks_set_ - marks_passed_ == marks_.size()) await_oldest_mark();
  gpu.drive("recording an event", gpu.libraries.cuda.record_event, marks_[marks_set_++ % marks_.size()],
            stream);
}

void GpuQueue::wait() {
  while (marks_passed_ < marks_set_) await_oldest_mark();
  await(gpu.libraries.cuda.query_stream, stream);
  // After an error NCCL may end its kernels early, and what they leave must not count as wrong data.
  if (while_waiting) while_waiting();
}

void GpuQueue::check_health() {
  gpu.call([&] {
    const cuda::Result result = gpu.libraries.cuda.query_stream(stream);
    if (result != cuda::kNotReady) gpu.check(result, "running work");
  });
}

}  // namespace muster::probe
