#include "node/probe/gpu/gpu_device.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/files.h"
#include "node/probe/gpu/kernels.h"

namespace muster::probe {
namespace {

cuda::Address address_of(const Word* words) { return std::bit_cast<cuda::Address>(words); }

/// Keeps the thread on the CPUs next to a PCI device while it lives, where that is known and allowed.
/// Pages come from the socket that asks for them, and those of the far one would make a good GPU look slow.
class NearDevice {
 public:
  explicit NearDevice(const std::string& bus) {
    const std::string cpus = read_kernel_file(fmt::format("/sys/bus/pci/devices/{}.0/local_cpulist", bus));
    if (cpus.empty() || sched_getaffinity(0, sizeof before_, &before_) != 0) return;
    cpu_set_t near{};
    for (const std::string& range : comma_list(cpus)) {
      const auto ends = split(range, '-');
      const int64_t last = std::min<int64_t>(parse_int(ends.back()).value_or(-1), CPU_SETSIZE - 1);
      for (int64_t cpu = parse_int(ends.front()).value_or(0); cpu <= last; ++cpu) CPU_SET(cpu, &near);
    }
    moved_ = sched_setaffinity(0, sizeof near, &near) == 0;
  }
  ~NearDevice() {
    if (moved_) sched_setaffinity(0, sizeof before_, &before_);
  }
  NearDevice(const NearDevice&) = delete;
  NearDevice& operator=(const NearDevice&) = delete;

 private:
  cpu_set_t before_{};
  bool moved_ = false;
};

class GpuDevice final : public Device {
 public:
  GpuDevice(GpuContext& gpu, Priority priority)
      : gpu_(gpu), cuda_(gpu.libraries.cuda), queue_(gpu, priority) {
    gpu_.drive("creating an event", cuda_.create_event, &started_, 0U);
    gpu_.drive("creating an event", cuda_.create_event, &stopped_, 0U);
    counter_ = allocate(kCounterWords + 1);
    host_counter_ = allocate_host(kCounterWords + 1);
    std::fill_n(host_counter_, kCounterWords + 1, 0);
    upload(counter_, host_counter_, kCounterWords + 1);
    wait();
  }

  const DeviceInfo& info() const override { return gpu_.info; }

  uint64_t usable_bytes() override { return gpu_.usable_bytes(); }
  Word* allocate(size_t count) override { return std::bit_cast<Word*>(gpu_.allocate(count * sizeof(Word))); }

  Word* allocate_host(size_t count) override {
    const NearDevice near(gpu_.info.bus);
    void* memory = nullptr;
    gpu_.drive(fmt::format("pinning {} bytes of host memory", count * sizeof(Word)), cuda_.allocate_host,
               &memory, count * sizeof(Word), 0U);
    return static_cast<Word*>(memory);
  }

  void fill(Word* words, size_t count, DataPattern pattern) override {
    launch(gpu_.fill, {.words = address_of(words), .count = count, .pattern = pattern});
  }
  void check(const Word* words, size_t count, DataPattern pattern) override {
    launch(gpu_.check_pattern, {.words = address_of(words), .count = count, .pattern = pattern});
  }
  void compare(const Word* words, const Word* expected, size_t count) override {
    launch(gpu_.compare, {.words = address_of(words), .expected = address_of(expected), .count = count});
  }

  uint64_t take_wrong() override {
    download(host_counter_, counter_, kCounterWords);
    wait();
    uint64_t total = 0;
    std::memcpy(&total, host_counter_, sizeof total);
    return total - std::exchange(wrong_taken_, total);
  }

  void copy(Word* to, const Word* from, size_t count) override {
    transfer("copying", cuda_.copy, count, address_of(to), address_of(from));
  }
  void upload(Word* to, const Word* host, size_t count) override {
    transfer("copying from the host", cuda_.upload, count, address_of(to), host);
  }
  void download(Word* host, const Word* from, size_t count) override {
    transfer("copying to the host", cuda_.download, count, host, address_of(from));
  }

  void copy_to_peer(Device& peer, Word* to, const Word* from, size_t count) override {
    auto& other = static_cast<GpuDevice&>(peer);
    reach(other.gpu_);
    other.reach(gpu_);
    transfer("copying to a peer", cuda_.copy_peer, count, address_of(to), other.gpu_.context,
             address_of(from), gpu_.context);
  }

  size_t matrix_side() const override { return 8192; }

  void multiply(Word* product, const Word* a, const Word* b, size_t side) override {
    const cublas::Api& cublas = *gpu_.libraries.cublas;
    if (cublas_ == nullptr) {
      use_cublas("starting cuBLAS", [&] { return cublas.create(&cublas_); });
      use_cublas("starting cuBLAS", [&] { return cublas.set_stream(cublas_, queue_.stream); });
    }
    const float one = 1;
    const float zero = 0;
    const int n = static_cast<int>(side);
    use_cublas("multiplying in bfloat16", [&] {
      return cublas.gemm(cublas_, cublas::kTransposed, cublas::kAsIs, n, n, n, &one, a, cublas::kBfloat16, n,
                         b, cublas::kBfloat16, n, &zero, product, cublas::kFloat, n, cublas::kComputeFloat,
                         cublas::kDefaultAlgorithm);
    });
    multiplied_ = true;
    queue_.note_work(side * side * sizeof(Word));
  }

  void wait() override { queue_.wait(); }
  void start_timer() override {
    gpu_.drive("recording an event", cuda_.record_event, started_, queue_.stream);
  }

  double stop_timer() override {
    gpu_.drive("recording an event", cuda_.record_event, stopped_, queue_.stream);
    wait();
    float milliseconds = 0;
    gpu_.drive("reading a timer", cuda_.elapsed, &milliseconds, started_, stopped_);
    return std::max(milliseconds / 1e3, 1e-12);
  }

  std::unique_ptr<Communicator> connect(Rank& rank, const ConnectOptions& route) override {
    return connect_nccl(queue_, counter_ + kCounterWords, rank, route);
  }

 private:
  static constexpr size_t kCounterWords = sizeof(uint64_t) / sizeof(Word);

  void launch(cuda::Function kernel, KernelArguments arguments) {
    constexpr unsigned kThreads = 256;
    const auto blocks = static_cast<unsigned>(std::clamp<uint64_t>(arguments.count / kThreads / 4, 1, 8192));
    arguments.wrong = address_of(counter_);
    DataPattern& pattern = arguments.pattern;
    std::array<void*, 8> parameters = {&arguments.words, &arguments.expected, &arguments.wrong,
                                       &arguments.count, &pattern.upper_key,  &pattern.lower_key,
                                       &pattern.shift,   &pattern.first};
    gpu_.drive("launching a kernel", cuda_.launch, kernel, blocks, 1U, 1U, kThreads, 1U, 1U, 0U,
               queue_.stream, parameters.data(), nullptr);
    queue_.note_work(arguments.count * sizeof(Word));
  }

  template <class Function, class... Ends>
  void transfer(std::string_view what, Function* function, size_t count, Ends... ends) {
    gpu_.drive(what, function, ends..., count * sizeof(Word), queue_.stream);
    queue_.note_work(count * sizeof(Word));
  }

  /// Without this the driver would copy by way of the host.
  void reach(const GpuContext& peer) {
    if (!reached_.insert(peer.ordinal).second) return;
    int possible = 0;
    gpu_.drive("asking for peer access", cuda_.can_access_peer, &possible, gpu_.ordinal, peer.ordinal);
    if (possible == 0) {
      return print_line(
          fmt::format("# {} reaches {} only by way of the host", gpu_.info.name, peer.info.name));
    }
    gpu_.call([&] {
      const cuda::Result result = cuda_.enable_peer(peer.context, 0);
      if (result != cuda::kPeerAccessAlreadyEnabled) gpu_.check(result, "enabling peer access");
    });
  }

  template <class Function>
  void use_cublas(std::string_view what, const Function& function) {
    // The first calls read hundreds of megabytes, perhaps from a slow disk, which is not the GPU's fault.
    const cublas::Status status = multiplied_ ? gpu_.call(function) : gpu_.call(function, gpu_.slow_start);
    if (status == cublas::kSuccess) return;
    queue_.check_health();
    throw Failure(Cause::kSetup, fmt::format("{}: {}", what, gpu_.libraries.cublas->describe(status)),
                  gpu_.info.name);
  }

  GpuContext& gpu_;
  const cuda::Api& cuda_;
  GpuQueue queue_;
  cuda::Event started_ = nullptr;
  cuda::Event stopped_ = nullptr;
  /// All wrong words so far, then a word for the communicator.
  Word* counter_ = nullptr;
  Word* host_counter_ = nullptr;
  uint64_t wrong_taken_ = 0;
  cublas::Handle cublas_ = nullptr;
  bool multiplied_ = false;
  std::set<cuda::Ordinal> reached_;
};

}  // namespace

std::unique_ptr<Device> open_gpu_device(GpuContext& gpu, Priority priority) {
  return std::make_unique<GpuDevice>(gpu, priority);
}

}  // namespace muster::probe
