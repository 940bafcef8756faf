#include "node/probe/cpu/cpu.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "node/probe/cpu/gloo.h"

namespace muster::probe {
namespace {

/// The number that follows `key` in a file of the kernel's.
std::optional<int64_t> kernel_number(const std::string& path, std::string_view key = {}) {
  const std::string text = read_kernel_file(path);
  const size_t at = text.find(key);
  if (at == std::string::npos) return std::nullopt;
  const auto words = split_words(std::string_view(text).substr(at + key.size()));
  return words.empty() ? std::nullopt : parse_int(words[0]);
}

/// Running out shows as SIGKILL, which would look like a crashed node, so stay within every limit.
uint64_t available_memory() {
  int64_t bytes = kernel_number("/proc/meminfo", "MemAvailable:").value_or(int64_t{1} << 20) * 1024;
  const auto limit_by = [&](const std::string& path) {
    bytes = std::min(bytes, kernel_number(path).value_or(bytes));
  };
  const std::string groups = read_kernel_file("/proc/self/cgroup");
  for (const std::string_view line : split(groups, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    for (std::string group(fields[2]);; group.resize(group.rfind('/'))) {
      limit_by(fields[1].empty() ? fmt::format("/sys/fs/cgroup{}/memory.max", group)
                                 : fmt::format("/sys/fs/cgroup/memory{}/memory.limit_in_bytes", group));
      if (!contains(group, "/")) break;
    }
  }
  return bytes;
}

std::vector<float> widen_bfloat16(const Word* pairs, size_t count) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; i += 2) {
    values[i] = std::bit_cast<float>(pairs[i / 2] << 16);
    values[i + 1] = std::bit_cast<float>(pairs[i / 2] & 0xFFFF0000U);
  }
  return values;
}

/// Does everything at once, on the calling thread.
class CpuDevice : public Device {
 public:
  CpuDevice(int index, uint64_t usable, const MusterGloo* gloo)
      : info_{.name = "cpu", .index = index, .bus = "0000:00:00", .model = "CPU"},
        usable_(usable),
        gloo_(gloo) {}

  const DeviceInfo& info() const override { return info_; }
  uint64_t usable_bytes() override { return usable_; }

  Word* allocate(size_t count) override {
    // Populated, so that no page fault is timed.
    void* memory = mmap(nullptr, count * sizeof(Word), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
      throw_system_error(fmt::format("cannot allocate {} bytes", count * sizeof(Word)));
    return static_cast<Word*>(memory);
  }
  Word* allocate_host(size_t count) override { return allocate(count); }

  void fill(Word* words, size_t count, DataPattern pattern) override { fill_words(words, count, pattern); }
  void check(const Word* words, size_t count, DataPattern pattern) override {
    wrong_ += count_wrong_words(words, count, pattern);
  }
  void compare(const Word* words, const Word* expected, size_t count) override {
    for (size_t i = 0; i < count; ++i) wrong_ += words[i] == expected[i] ? 0 : 1;
  }
  uint64_t take_wrong() override { return std::exchange(wrong_, 0); }

  void copy(Word* to, const Word* from, size_t count) override {
    std::memcpy(to, from, count * sizeof(Word));
  }
  void upload(Word* to, const Word* host, size_t count) override { copy(to, host, count); }
  void download(Word* host, const Word* from, size_t count) override { copy(host, from, count); }
  void copy_to_peer(Device& /*peer*/, Word* to, const Word* from, size_t count) override {
    copy(to, from, count);
  }

  size_t matrix_side() const override { return 256; }
  void multiply(Word* product, const Word* a, const Word* b, size_t side) override {
    const std::vector<float> left = widen_bfloat16(a, side * side);
    const std::vector<float> right = widen_bfloat16(b, side * side);
    // Transposed, so that the inner loop has no sum across it and is vectorized.
    std::vector<float> columns(left.size());
    for (size_t i = 0; i < left.size(); ++i) columns[i % side * side + i / side] = left[i];
    std::vector<float> sums(side);
    for (size_t j = 0; j < side; ++j) {
      std::ranges::fill(sums, 0.0F);
      for (size_t k = 0; k < side; ++k) {
        const float factor = right[j * side + k];
        for (size_t i = 0; i < side; ++i) sums[i] += columns[k * side + i] * factor;
      }
      std::memcpy(product + j * side, sums.data(), side * sizeof(float));
    }
  }

  void wait() override {}
  void start_timer() override { started_ = std::chrono::steady_clock::now(); }
  double stop_timer() override {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  }

  std::unique_ptr<Communicator> connect(Rank& rank, const ConnectOptions& route) override {
    return connect_gloo(*gloo_, rank, route);
  }

 private:
  DeviceInfo info_;
  uint64_t usable_;
  const MusterGloo* gloo_;
  uint64_t wrong_ = 0;
  std::chrono::steady_clock::time_point started_;
};

class CpuPlatform : public Platform {
 public:
  explicit CpuPlatform(const Options& options)
      : count_(options.ranks_per_node), usable_(available_memory() / 2 / count_) {
    if (!needs_peers(options.test)) return;
    gloo_ = &load_gloo();
    // As with Gloo's other users, a collective takes the first interface of the list.
    for (const std::string& interface : options.interfaces) {
      check_interface(interface);
      if (options.test != Test::kRails) break;
    }
  }

  int count() const override { return count_; }
  std::string library() const override { return "Gloo"; }
  std::unique_ptr<Device> open(int index, Priority /*priority*/) override {
    return std::make_unique<CpuDevice>(index, usable_, gloo_);
  }

 private:
  int count_;
  uint64_t usable_;
  const MusterGloo* gloo_ = nullptr;
};

}  // namespace

std::unique_ptr<Platform> open_cpu(Participant& node) { return std::make_unique<CpuPlatform>(node.options); }

}  // namespace muster::probe
