#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "node/probe/doubles/machine.h"
#include "node/probe/doubles/ptx.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace muster::probe::cuda {

using namespace doubles;

MUSTER_CUDA_FUNCTIONS(MUSTER_EXPORT_FUNCTION)

struct OpaqueEvent {
  Gpu& gpu;
  bool timed;
  Queue* queue = nullptr;
  uint64_t number = 0;
  double time = 0;
};
struct OpaqueModule {
  std::string text;
};
struct OpaqueFunction {
  Gpu& gpu;
  PtxKernel kernel;
};

namespace {

constexpr Result kDriverMismatch = 803;
/// Larger launches skip the interpreter.
constexpr uint64_t kMostInterpretedWords = 4096;

std::deque<Gpu> visible_gpus;
bool initialized = false;

Gpu& gpu_at(Ordinal ordinal) {
  require(initialized && ordinal >= 0 && ordinal < std::ssize(visible_gpus), "a device exists, after cuInit");
  return visible_gpus[ordinal];
}

Gpu& gpu_of(Context context) { return *reinterpret_cast<Gpu*>(context); }

Result queue_copy(Stream stream, void* to, const void* from, size_t bytes, double gbps, bool faulty = false) {
  Queue& queue = Queue::of(stream);
  faulty = (faulty || has_fault("corrupt-copy", queue.gpu.slot)) && bytes > 65536;
  queue.push([=, speed = queue.gpu.speed()] {
    std::memcpy(to, from, bytes);
    if (faulty) static_cast<Word*>(to)[bytes / sizeof(Word) / 2] |= 0x5A5A5A5A;
    return static_cast<double>(bytes) / (gbps * speed * 1e9);
  });
  return queue.gpu.sticky_error;
}

void run_natively(const Gpu& gpu, const std::string& kernel, const std::vector<uint64_t>& values) {
  const uint64_t count = values.at(3);
  const DataPattern pattern{static_cast<uint32_t>(values.at(4)), static_cast<uint32_t>(values.at(5)),
                            static_cast<uint32_t>(values.at(6)), values.at(7)};
  Word* const words = resolve(gpu, values[0], count * sizeof(Word));
  if (kernel == "fill") return fill_words(words, count, pattern);
  if (kernel == "check") return add_to_counter(gpu, values[2], count_wrong_words(words, count, pattern));
  const Word* const expected = resolve(gpu, values[1], count * sizeof(Word));
  uint64_t wrong = 0;
  for (size_t i = 0; i < count; ++i) wrong += words[i] == expected[i] ? 0 : 1;
  add_to_counter(gpu, values[2], wrong);
}

}  // namespace

extern "C" {

Result cuInit(unsigned flags) {
  require(flags == 0 && !initialized, "cuInit is called once, with no flags");
  if (has_fault("driver-mismatch")) return kDriverMismatch;
  log_start();
  std::vector<int> slots = filled_slots();
  std::erase_if(slots, [](int slot) { return has_fault("lost", slot); });
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const std::vector<int> all = std::exchange(slots, {});
    for (const std::string_view item : split(list, ',')) {
      const int64_t index = parse_int(item).value_or(-1);
      if (index < 0 || index >= std::ssize(all)) break;
      slots.push_back(all[index]);
    }
  }
  for (const int slot : slots) visible_gpus.emplace_back().slot = slot;
  initialized = !slots.empty();
  return initialized ? kSuccess : kNoDevice;
}

Result cuDriverGetVersion(int* version) {
  *version = has_fault("old-driver") ? 12020 : 13000;
  return kSuccess;
}

Result cuGetErrorName(Result result, const char** name) {
  static const std::map<Result, const char*> names = {{kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                      {kDeviceUnavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
                                                      {kEccUncorrectable, "CUDA_ERROR_ECC_UNCORRECTABLE"},
                                                      {kLaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"},
                                                      {kDriverMismatch, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"}};
  *name = names.contains(result) ? names.at(result) : nullptr;
  return *name == nullptr ? 1 : kSuccess;
}

Result cuGetErrorString(Result /*result*/, const char** text) {
  *text = "a planted fault";
  return kSuccess;
}

Result cuDeviceGetCount(int* count) {
  require(initialized, "cuInit has succeeded");
  *count = static_cast<int>(visible_gpus.size());
  return kSuccess;
}

Result cuDeviceGet(Ordinal* device, int ordinal) {
  gpu_at(*device = ordinal);
  return kSuccess;
}

Result cuDeviceGetName(char* name, int size, Ordinal /*device*/) {
  std::snprintf(name, size, "Simulated GPU");
  return kSuccess;
}

Result cuDeviceGetPCIBusId(char* id, int size, Ordinal device) {
  std::snprintf(id, size, "0000:%02X:00.0", pci_bus(gpu_at(device).slot));
  return kSuccess;
}

Result cuDeviceCanAccessPeer(int* can, Ordinal device, Ordinal peer) {
  *can = &gpu_at(device) == &gpu_at(peer) ? 0 : 1;
  return kSuccess;
}

Result cuDevicePrimaryCtxSetFlags_v2(Ordinal device, unsigned /*flags*/) {
  return gpu_at(device).sticky_error;
}

Result cuDevicePrimaryCtxRetain(Context* context, Ordinal device) {
  Gpu& gpu = gpu_at(device);
  if (has_fault("exclusive", gpu.slot)) return kDeviceUnavailable;
  if (has_fault("full", gpu.slot)) return kOutOfMemory;
  *context = reinterpret_cast<Context>(&gpu);
  return kSuccess;
}

Result cuCtxSetCurrent(Context context) {
  set_current_gpu(reinterpret_cast<Gpu*>(context));
  return kSuccess;
}

Result cuCtxEnablePeerAccess(Context peer, unsigned flags) {
  require(flags == 0 && &gpu_of(peer) != &current_gpu(), "a peer is another GPU");
  return current_gpu().peers.insert(&gpu_of(peer)).second ? kSuccess : kPeerAccessAlreadyEnabled;
}

Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = memory_bytes();
  *free = *total - current_gpu().allocated;
  return current_gpu().sticky_error;
}

Result cuMemAlloc_v2(Address* address, size_t bytes) {
  require(bytes > 0, "an allocation is not empty");
  if (bytes > 65536) log_call("allocate");
  *address = allocate_memory(current_gpu(), bytes);
  return *address == 0 ? kOutOfMemory : current_gpu().sticky_error.load();
}

Result cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  *memory = std::memset(new char[bytes], 0xAB, bytes);
  return current_gpu().sticky_error;
}

Result cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Stream stream) {
  return queue_copy(stream, resolve(current_gpu(), to, bytes), from, bytes, kHostGbps);
}

Result cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Stream stream) {
  return queue_copy(stream, to, resolve(current_gpu(), from, bytes), bytes, kHostGbps);
}

Result cuMemcpyDtoDAsync_v2(Address to, Address from, size_t bytes, Stream stream) {
  return queue_copy(stream, resolve(current_gpu(), to, bytes), resolve(current_gpu(), from, bytes), bytes,
                    kMemoryGbps / 2);
}

Result cuMemcpyPeerAsync(Address to, Context to_context, Address from, Context from_context, size_t bytes,
                         Stream stream) {
  const Gpu& receiver = gpu_of(to_context);
  const Gpu& sender = gpu_of(from_context);
  const bool direct = sender.peers.contains(&receiver) && receiver.peers.contains(&sender);
  const bool faulty = std::abs(sender.slot - receiver.slot) == 1 &&
                      has_fault("corrupt-link", std::min(sender.slot, receiver.slot));
  return queue_copy(stream, resolve(receiver, to, bytes), resolve(sender, from, bytes), bytes,
                    (direct ? kPeerGbps : kHostGbps / 2) * receiver.speed(), faulty);
}

Result cuStreamCreateWithPriority(Stream* stream, unsigned /*flags*/, int /*priority*/) {
  *stream = reinterpret_cast<Stream>(new Queue(current_gpu()));
  return current_gpu().sticky_error;
}

Result cuStreamQuery(Stream stream) { return Queue::of(stream).query(); }

Result cuEventCreate(Event* event, unsigned flags) {
  *event = new OpaqueEvent{current_gpu(), (flags & kEventDisableTiming) == 0};
  return current_gpu().sticky_error;
}

Result cuEventRecord(Event event, Stream stream) {
  Queue& queue = Queue::of(stream);
  require(&event->gpu == &queue.gpu, "an event is of its stream's context");
  event->queue = &queue;
  event->number = queue.push([event, &queue] {
    event->time = queue.clock();
    return 0.0;
  });
  return queue.gpu.sticky_error;
}

Result cuEventQuery(Event event) {
  return event->queue == nullptr ? kSuccess : event->queue->query(event->number);
}

Result cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  require(start->timed && end->timed && start->queue != nullptr && end->queue != nullptr,
          "events are timed and recorded");
  *milliseconds = static_cast<float>((end->time - start->time) * 1e3);
  return cuEventQuery(end);
}

Result cuModuleLoadData(Module* module, const void* image) {
  *module = new OpaqueModule{static_cast<const char*>(image)};
  return current_gpu().sticky_error;
}

Result cuModuleGetFunction(Function* function, Module module, const char* name) {
  *function = new OpaqueFunction{current_gpu(), PtxKernel(module->text, name)};
  return kSuccess;
}

Result cuLaunchKernel(Function function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                      unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/, Stream stream,
                      void** parameters, void** extra) {
  Queue& queue = Queue::of(stream);
  require(&function->gpu == &queue.gpu, "a kernel is of the current context");
  require(blocks > 0 && threads > 0 && threads <= 1024 && grid_y * grid_z * block_y * block_z == 1 &&
              extra == nullptr,
          "a grid is valid");
  queue.push([=, values = function->kernel.read_parameters(parameters)] {
    const Gpu& gpu = function->gpu;
    if (function->kernel.name == "check" && has_fault("bad-kernels", gpu.slot)) return 0.0;
    if (values.at(3) <= kMostInterpretedWords) {
      function->kernel.run(gpu, values, blocks, threads);
    } else {
      run_natively(gpu, function->kernel.name, values);
    }
    return static_cast<double>(values[3] * sizeof(Word)) / (kMemoryGbps * gpu.speed() * 1e9);
  });
  return queue.gpu.sticky_error;
}

}  // extern "C"
}  // namespace muster::probe::cuda
// NOLINTEND(readability-identifier-naming)
