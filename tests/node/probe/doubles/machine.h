#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "node/probe/doubles/config.h"
#include "node/probe/gpu/cuda_api.h"
#include "node/probe/pattern.h"

// The simulated GPUs, which live in the libcuda double and which the other doubles use too.

/// Declares each function of a list with the probe's type for it, so that a definition cannot differ.
#define MUSTER_EXPORT_FUNCTION(member, symbol, ...) extern "C" std::type_identity_t<__VA_ARGS__> symbol;

namespace muster::doubles {

namespace cuda = probe::cuda;
using probe::Word;

/// A GPU and its primary context.
struct Gpu {
  int slot = 0;
  uint64_t allocated = 0;
  std::set<const Gpu*> peers;
  /// Once set, every call on the context fails with it.
  std::atomic<cuda::Result> sticky_error = 0;
  std::atomic<int> operations = 0;
  std::atomic<int> products = 0;

  double speed() const { return has_fault("slow", slot) ? 0.5 : 1; }
};

/// Ends the process with a message if a caller broke a rule of the real library.
void require(bool rule_kept, std::string_view rule);

/// The thread's context, which must be set.
Gpu& current_gpu();
void set_current_gpu(Gpu* gpu);

/// The address is one that the host cannot follow. 0 if the GPU is full.
cuda::Address allocate_memory(Gpu& gpu, size_t bytes);
/// Where the bytes really are. They must lie within one allocation of `gpu`.
Word* resolve(const Gpu& gpu, cuda::Address address, size_t bytes);
inline Word* resolve(const Gpu& gpu, const void* address, size_t bytes) {
  return resolve(gpu, std::bit_cast<cuda::Address>(address), bytes);
}

/// A stream. Nothing runs until somebody asks whether it has, so a missing wait always shows.
class Queue {
 public:
  /// Does the work, and returns its simulated seconds.
  using Operation = std::function<double()>;

  explicit Queue(Gpu& owner);
  /// The stream, which must be of the current context.
  static Queue& of(cuda::Stream stream);

  /// Returns the operation's number, from 1.
  uint64_t push(Operation operation);
  /// Lets the operations up to this one run, and says whether they have.
  cuda::Result query(uint64_t number = UINT64_MAX);
  /// Simulated seconds, for an operation to read.
  double clock() const { return clock_; }

  Gpu& gpu;

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable released_more_;
  std::deque<Operation> waiting_;
  uint64_t pushed_ = 0;
  uint64_t released_ = 0;
  uint64_t finished_ = 0;
  double clock_ = 0;
  std::chrono::steady_clock::time_point idle_since_ = std::chrono::steady_clock::now();
};

[[noreturn]] void hang_for_ever();
bool is_lost(int slot);

}  // namespace muster::doubles
