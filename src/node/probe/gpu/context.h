#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "node/probe/device.h"
#include "node/probe/gpu/blame.h"
#include "node/probe/gpu/libraries.h"
#include "node/probe/participant.h"

namespace muster::probe {

/// One GPU, as all queues on it share it. It uses the primary context, which is the one that cuBLAS and
/// NCCL work in. Any thread may call; all throw Failure.
class GpuContext {
 public:
  GpuContext(Participant& own_node, const GpuLibraries& loaded, cuda::Ordinal own_ordinal,
             DeviceInfo own_info);

  /// Creates the context and compiles the kernels.
  void open();
  /// From here on a call that does not return is the GPU's fault, and no longer a slow start.
  void begin_work() { working_ = true; }
  /// From here on the GPU may be waiting for other ranks, and `label` names it when it is stuck. Called
  /// before a second thread uses it.
  void join_collectives(const std::string& label) {
    stuck_connected_.device = label;
    connected_ = true;
  }

  /// Makes the context current, and calls `function` under the watchdog.
  template <class Function>
  auto call(const Function& function) {
    return call(function, stuck());
  }
  template <class Function>
  auto call(const Function& function, const Failure& if_stuck) {
    const Watchdog::Guard guard(node.watchdog, node.options.timeout, if_stuck);
    if (context != nullptr) check(libraries.cuda.set_current(context), "selecting the GPU");
    return function();
  }

  /// The same for a function of the driver, whose result is checked.
  template <class... Parameters, class... Arguments>
  void drive(std::string_view what, cuda::Result (*function)(Parameters...), Arguments... arguments) {
    call([&] { check(function(arguments...), what); });
  }

  /// How much a test may allocate. A process that is kept gets its first answer again.
  uint64_t usable_bytes();
  /// Takes a buffer of this size from an earlier test, if there is one.
  cuda::Address allocate(size_t bytes);
  /// Ends a test whose work is all done, so that the next may have its buffers. Returns the size of them all.
  uint64_t recycle();

  void check(cuda::Result result, std::string_view what) const;
  /// Asks NVML, since CUDA may give any error for a GPU that is gone, or none.
  void check_presence(std::string_view symptom) const;
  /// What to report of work that makes no progress.
  const Failure& stuck() const {
    return connected_ ? stuck_connected_ : working_ ? stuck_alone_ : slow_start;
  }

  Participant& node;
  const GpuLibraries& libraries;
  const cuda::Ordinal ordinal;
  const DeviceInfo info;
  const Failure slow_start;
  cuda::Context context = nullptr;
  cuda::Function fill = nullptr;
  cuda::Function check_pattern = nullptr;
  cuda::Function compare = nullptr;

 private:
  GpuStage stage() const;

  const Failure stuck_alone_;
  Failure stuck_connected_;
  std::atomic<bool> working_ = false;
  std::atomic<bool> connected_ = false;

  std::mutex memory_mutex_;
  uint64_t usable_ = 0;
  /// By size.
  std::multimap<size_t, cuda::Address> taken_;
  std::multimap<size_t, cuda::Address> spare_;
};

}  // namespace muster::probe
