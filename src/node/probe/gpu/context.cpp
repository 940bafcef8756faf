#include "node/probe/gpu/context.h"

#include <fmt/core.h>

#include "node/probe/gpu/inventory.h"
#include "node/probe/gpu/kernels.h"

namespace muster::probe {
namespace {

Failure timed_out(Cause cause, std::string_view what, const Participant& node, const DeviceInfo& info) {
  return {cause, fmt::format("{} in {}", what, format_duration(node.options.timeout)), info.name};
}

}  // namespace

GpuContext::GpuContext(Participant& own_node, const GpuLibraries& loaded, cuda::Ordinal own_ordinal,
                       DeviceInfo own_info)
    : node(own_node),
      libraries(loaded),
      ordinal(own_ordinal),
      info(std::move(own_info)),
      slow_start(timed_out(Cause::kSetup, "the GPU was not set up", node, info)),
      stuck_alone_(timed_out(Cause::kDevice, "the GPU made no progress", node, info)),
      stuck_connected_(timed_out(Cause::kPeer, "a collective made no progress", node, info)) {}

void GpuContext::open() {
  const cuda::Api& cuda = libraries.cuda;
  drive("setting the context's flags", cuda.set_context_flags, ordinal, cuda::kContextBlockingSync);
  drive("creating a context", cuda.retain_context, &context, ordinal);
  cuda::Module module = nullptr;
  drive("compiling the kernels", cuda.load_module, &module, kernel_source().c_str());
  drive("loading a kernel", cuda.get_function, &fill, module, "fill");
  drive("loading a kernel", cuda.get_function, &check_pattern, module, "check");
  drive("loading a kernel", cuda.get_function, &compare, module, "compare");
}

uint64_t GpuContext::usable_bytes() {
  const std::lock_guard lock(memory_mutex_);
  if (!spare_.empty()) return usable_;
  size_t free = 0;
  size_t total = 0;
  drive("asking for free memory", libraries.cuda.memory_info, &free, &total);
  // nccl-tests leaves NCCL up to 5 GiB too.
  return usable_ = free - std::min<uint64_t>(free / 4, uint64_t{5} << 30);
}

cuda::Address GpuContext::allocate(size_t bytes) {
  const std::lock_guard lock(memory_mutex_);
  if (auto kept = spare_.extract(bytes)) return taken_.insert(std::move(kept))->second;
  cuda::Address address = 0;
  drive(fmt::format("allocating {} bytes", bytes), libraries.cuda.allocate, &address, bytes);
  taken_.emplace(bytes, address);
  return address;
}

uint64_t GpuContext::recycle() {
  const std::lock_guard lock(memory_mutex_);
  connected_ = false;
  spare_.merge(taken_);
  uint64_t held = 0;
  for (const auto& [bytes, address] : spare_) held += bytes;
  return held;
}

GpuStage GpuContext::stage() const {
  if (connected_ && node.place.nodes > 1) return GpuStage::kWithPeers;
  return working_ ? GpuStage::kAlone : GpuStage::kOpening;
}

void GpuContext::check(cuda::Result result, std::string_view what) const {
  if (result == cuda::kSuccess) return;
  const std::string message = fmt::format("{}: {}", what, libraries.cuda.describe(result));
  const Cause cause = blame_cuda(result, stage());
  if (cause != Cause::kDevice) check_presence(message);
  throw Failure(cause, message, info.name);
}

void GpuContext::check_presence(std::string_view symptom) const {
  for (const GpuFacts& gpu : take_inventory().gpus) {
    if (!gpu.lost || gpu.index != info.index) continue;
    throw Failure(Cause::kDevice, fmt::format("it has fallen off the bus; {}", symptom), info.name);
  }
}

}  // namespace muster::probe
