#include "node/probe/gpu/gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/process.h"
#include "node/probe/drills.h"
#include "node/probe/gpu/gpu_device.h"
#include "node/probe/gpu/inventory.h"

namespace muster::probe {
namespace {

/// Prints all, and throws the gravest, which sets the exit status.
void throw_if_any(const Participant& node, std::vector<Failure> failures) {
  if (failures.empty()) return;
  const auto gravest = std::ranges::min_element(failures, {}, &Failure::cause);
  for (const Failure& failure : failures) {
    if (&failure != &*gravest) node.records.error(failure);
  }
  throw Failure(*gravest);
}

/// The kernels are the judge of all data, so they first show that they agree with the host and can fail.
/// This also loads them, which must not happen while a collective runs.
void try_kernels(Device& device) {
  constexpr size_t kCount = 3000;
  Word* const words = device.allocate(2 * kCount);
  std::vector<Word> host(kCount);
  for (const DataPattern whole : {bit_pattern(1, 0), sum_pattern(1, 0, 1, 8)}) {
    const DataPattern pattern = whole.from((uint64_t{1} << 32) - kCount / 2);
    device.fill(words, kCount, pattern);
    device.fill(words + kCount, kCount, pattern);
    flip_bit(device, words + kCount - 1);
    device.check(words, kCount, pattern);
    device.compare(words, words + kCount, kCount);
    device.download(host.data(), words, kCount);
    if (device.take_wrong() != 2 || count_wrong_words(host.data(), kCount, pattern) != 1) {
      throw Failure(Cause::kSetup,
                    "the kernels that check data failed their own test, so the GPU or its driver is unsound",
                    device.info().name);
    }
  }
}

class GpuPlatform : public Platform {
 public:
  explicit GpuPlatform(Participant& node) : node_(node) {
    {
      const Failure late(Cause::kSetup,
                         "the NVIDIA driver did not start in " + format_duration(node.options.timeout));
      const Watchdog::Guard guard(node.watchdog, node.options.timeout, late);
      libraries_.emplace(node.options.test);
      find_gpus(take_inventory());
    }
    refuse_busy();
    open_all();
  }

  int count() const override { return static_cast<int>(gpus_.size()); }
  std::string library() const override { return "NCCL " + libraries_->nccl->release(); }
  std::unique_ptr<Device> open(int index, Priority priority) override {
    return open_gpu_device(*gpus_[index], priority);
  }

  /// Only a process with no context can tell that a GPU is busy, so this one leaves at any sign of another.
  bool prepare_for_reuse() override {
    const Watchdog::Guard guard(node_.watchdog, node_.options.timeout, gpus_[0]->slow_start);
    const GpuInventory inventory = take_inventory();
    return std::ranges::all_of(gpus_, [&](const auto& gpu) {
      const auto facts = std::ranges::find(inventory.gpus, gpu->info.bus + ".0", &GpuFacts::pci);
      // An estimate of what a context and NCCL's kernels take, beside the buffers.
      return facts != inventory.gpus.end() && facts->processes <= 1 &&
             facts->used_bytes <= gpu->recycle() + facts->memory_bytes / 20;
    });
  }

 private:
  void check_start(cuda::Result result, std::string_view what) const {
    if (result == cuda::kSuccess) return;
    throw Failure(blame_cuda(result, GpuStage::kOpening),
                  fmt::format("{}: {}", what, libraries_->cuda.describe(result)));
  }

  /// How many GPUs to use.
  int count_gpus(const GpuInventory& inventory) const {
    const int wanted = node_.options.gpus;
    const bool restricted = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
    int visible = 0;
    cuda::Result result = libraries_->cuda.init(0);
    if (result == cuda::kSuccess) result = libraries_->cuda.device_count(&visible);

    // A lost GPU that this process was never meant to use is not its business.
    std::vector<Failure> lost;
    for (const GpuFacts& gpu : inventory.gpus) {
      if (!gpu.lost || (restricted && visible >= std::max(wanted, 1))) continue;
      lost.emplace_back(Cause::kDevice, "it has fallen off the bus", fmt::format("gpu{}", gpu.index));
    }
    throw_if_any(node_, lost);
    if (result != cuda::kNoDevice) check_start(result, "starting the NVIDIA driver");
    if (visible >= std::max(wanted, 1)) return wanted == 0 ? visible : wanted;

    const std::string found =
        wanted == 0 ? "found no GPU" : fmt::format("found {} of {}", visible, count_of(wanted, "GPU"));
    const int present = static_cast<int>(inventory.gpus.size());
    if (restricted && (inventory.driver.empty() || present >= wanted)) {
      throw Failure(Cause::kSetup,
                    fmt::format("{}; CUDA_VISIBLE_DEVICES is '{}'", found, variable("CUDA_VISIBLE_DEVICES")));
    }
    // None at all is a container without devices far more often than a node that lost every GPU.
    if (visible == 0) throw Failure(Cause::kSetup, found + "; does this process have access to them?");
    if (present >= wanted) {
      throw Failure(Cause::kSetup,
                    fmt::format("{} with CUDA, but NVML lists {}; is MIG on?", found, present));
    }
    throw Failure(Cause::kDevice, found);
  }

  void find_gpus(const GpuInventory& inventory) {
    const cuda::Api& cuda = libraries_->cuda;
    const int count = count_gpus(inventory);
    for (int i = 0; i < count; ++i) {
      cuda::Ordinal ordinal = 0;
      std::array<char, 256> model{};
      std::array<char, 32> address{};
      check_start(cuda.device(&ordinal, i), "finding a GPU");
      check_start(cuda.device_name(model.data(), model.size() - 1, ordinal), "naming a GPU");
      check_start(cuda.device_bus(address.data(), address.size() - 1, ordinal), "locating a GPU");
      const std::string pci = to_lower(address.data());
      // Named as nvidia-smi numbers them, whatever CUDA_VISIBLE_DEVICES says.
      const auto known = std::ranges::find(inventory.gpus, pci, &GpuFacts::pci);
      const int index = known == inventory.gpus.end() ? i : known->index;
      gpus_.push_back(std::make_unique<GpuContext>(
          node_, *libraries_, ordinal,
          DeviceInfo{fmt::format("gpu{}", index), index, pci.substr(0, pci.rfind('.')), model.data()}));
    }
  }

  std::vector<Failure> find_busy() {
    const Watchdog::Guard guard(node_.watchdog, node_.options.timeout, gpus_[0]->slow_start);
    const GpuInventory inventory = take_inventory();
    if (!inventory.problem.empty())
      print_line("# cannot tell whether the GPUs are in use: " + one_line(inventory.problem));
    std::vector<Failure> busy;
    for (const auto& gpu : gpus_) {
      const auto facts = std::ranges::find(inventory.gpus, gpu->info.bus + ".0", &GpuFacts::pci);
      if (facts != inventory.gpus.end() && !facts->busy.empty())
        busy.emplace_back(Cause::kBusy, facts->busy, gpu->info.name);
    }
    return busy;
  }

  /// Before any context of our own exists.
  void refuse_busy() {
    // The driver may still be clearing up after the test before this one.
    const Time deadline =
        current_time() + std::min<Duration>(node_.options.timeout / 4, std::chrono::seconds(2));
    std::vector<Failure> busy = find_busy();
    while (!busy.empty() && current_time() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      busy = find_busy();
    }
    throw_if_any(node_, busy);
  }

  void open_all() {
    std::vector<std::optional<Failure>> outcomes(gpus_.size());
    node_.in_parallel(count(), [&](int i) {
      try {
        gpus_[i]->open();
        try_kernels(*open(i, Priority::kNormal));
        gpus_[i]->begin_work();
      } catch (const Failure& failure) {
        outcomes[i] = failure;
      }
    });
    std::vector<Failure> failures;
    for (const std::optional<Failure>& outcome : outcomes) {
      if (outcome) failures.push_back(*outcome);
    }
    throw_if_any(node_, failures);
  }

  Participant& node_;
  std::optional<GpuLibraries> libraries_;
  std::vector<std::unique_ptr<GpuContext>> gpus_;
};

}  // namespace

void prepare_gpu_environment(Test test) {
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
  if (test != Test::kRails) return;
  // Each of these would let a rail's data take another way: NVLink between nodes, a neighbour's NIC,
  // another rail at the far end, or a switch that adds. So they override the site's settings.
  setenv("NCCL_MNNVL_ENABLE", "0", 1);
  setenv("NCCL_PXN_DISABLE", "1", 1);
  setenv("NCCL_CROSS_NIC", "0", 1);
  setenv("NCCL_ALGO", "Ring", 1);
}

std::unique_ptr<Platform> open_gpus(Participant& node) { return std::make_unique<GpuPlatform>(node); }

}  // namespace muster::probe
