#include "node/probe/doubles/machine.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

namespace muster::doubles {
namespace {

/// More than the probe does to set a GPU up, and fewer than any of its tests takes.
constexpr int kOperationsBeforeFault = 45;

struct Allocation {
  const Gpu* gpu;
  std::vector<Word> words;
};

std::mutex memory_mutex;
std::map<cuda::Address, Allocation> allocations;
/// No machine maps addresses this high.
cuda::Address next_address = cuda::Address{0x7A} << 48;
std::atomic<int> fallen_slot = -1;
thread_local Gpu* current = nullptr;

void strike_when_due(Gpu& gpu) {
  if (++gpu.operations < kOperationsBeforeFault) return;
  if (has_fault("ecc", gpu.slot)) gpu.sticky_error = cuda::kEccUncorrectable;
  if (has_fault("launch-failure", gpu.slot)) gpu.sticky_error = cuda::kLaunchFailed;
  if (has_fault("falls-off", gpu.slot)) fallen_slot = gpu.slot;
  if (has_fault("stuck", gpu.slot) || is_lost(gpu.slot)) hang_for_ever();
}

}  // namespace

void require(bool rule_kept, std::string_view rule) {
  if (rule_kept) return;
  std::fprintf(stderr, "GPU double: broken rule: %.*s\n", static_cast<int>(rule.size()), rule.data());
  std::abort();
}

void hang_for_ever() {
  while (true) pause();
}

bool is_lost(int slot) { return has_fault("lost", slot) || fallen_slot == slot; }

Gpu& current_gpu() {
  require(current != nullptr, "the thread has a current context");
  return *current;
}

void set_current_gpu(Gpu* gpu) { current = gpu; }

cuda::Address allocate_memory(Gpu& gpu, size_t bytes) {
  const std::lock_guard lock(memory_mutex);
  if (bytes > memory_bytes() - gpu.allocated) return 0;
  gpu.allocated += bytes;
  // New memory is not zero.
  allocations[next_address] = {&gpu, std::vector<Word>((bytes + 3) / sizeof(Word), 0xDEADBEEF)};
  return std::exchange(next_address, next_address + (cuda::Address{1} << 36));
}

Word* resolve(const Gpu& gpu, cuda::Address address, size_t bytes) {
  const std::lock_guard lock(memory_mutex);
  const auto after = allocations.upper_bound(address);
  require(after != allocations.begin() && address % sizeof(Word) == 0, "an address is of device memory");
  auto& [start, allocation] = *std::prev(after);
  require(address - start + bytes <= allocation.words.size() * sizeof(Word), "an access is within bounds");
  require(allocation.gpu == &gpu, "memory belongs to the GPU that uses it");
  return allocation.words.data() + (address - start) / sizeof(Word);
}

Queue::Queue(Gpu& owner) : gpu(owner) {
  std::thread([this] { work(); }).detach();
}

Queue& Queue::of(cuda::Stream stream) {
  auto* queue = reinterpret_cast<Queue*>(stream);
  require(queue != nullptr && &queue->gpu == &current_gpu(), "a stream is of the current context");
  return *queue;
}

uint64_t Queue::push(Operation operation) {
  const std::lock_guard lock(mutex_);
  // A stream that has run dry waits for the host in real time.
  const std::chrono::duration<double> idle = std::chrono::steady_clock::now() - idle_since_;
  if (finished_ == pushed_) clock_ += idle.count();
  waiting_.push_back(std::move(operation));
  return ++pushed_;
}

cuda::Result Queue::query(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (gpu.sticky_error != cuda::kSuccess) return gpu.sticky_error;
  number = std::min(number, pushed_);
  if (number > released_) {
    released_ = number;
    released_more_.notify_one();
  }
  return finished_ >= number ? cuda::kSuccess : cuda::kNotReady;
}

void Queue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    released_more_.wait(lock, [&] { return finished_ < released_; });
    const Operation operation = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    strike_when_due(gpu);
    if (gpu.sticky_error != cuda::kSuccess) return;
    const double seconds = operation();
    lock.lock();
    clock_ += seconds;
    ++finished_;
    idle_since_ = std::chrono::steady_clock::now();
  }
}

}  // namespace muster::doubles
