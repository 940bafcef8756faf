#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "node/probe/benchmarks.h"
#include "node/probe/collective_bench.h"
#include "node/probe/drills.h"

namespace muster::probe {
namespace {

/// One device with two buffers, and what the tests that copy have in common.
class Copier {
 public:
  Copier(Participant& node, std::unique_ptr<Device> own, size_t count, bool first)
      : device(std::move(own)),
        words(count),
        source(device->allocate(count)),
        target(device->allocate(count)),
        node_(node),
        drilled_(first && node.place.drills.corrupt) {}

  /// Warms up, calls `load` to put new data in place, and times `copy(iteration)`. In GB/s.
  double rate(const std::function<void()>& load, const std::function<void(int)>& copy) const {
    const Options& options = node_.options;
    for (int i = 0; i < options.warmups; ++i) copy(i);
    device->wait();
    load();
    const double seconds = time_work(*device, node_.place.drills, [&] {
      for (int i = 0; i < options.iterations; ++i) copy(i);
    });
    return static_cast<double>(words * sizeof(Word)) * options.iterations / seconds / 1e9;
  }

  void load_source(DataPattern pattern) const {
    device->fill(source, words, pattern);
    if (drilled_) flip_bit(*device, source);
  }

  uint64_t count_wrong(const Word* buffer, DataPattern pattern) const {
    device->check(buffer, words, pattern);
    return device->take_wrong();
  }

  void report(uint64_t wrong, std::string_view what, Cause cause = Cause::kCorrupt) const {
    if (wrong == 0) return;
    node_.report(Failure(cause, fmt::format("{} after {}", count_of(wrong, "wrong value"), what), name()));
  }

  void figure(std::string_view metric, double value) const { node_.records.figure(name(), metric, value); }
  const std::string& name() const { return device->info().name; }

  const std::unique_ptr<Device> device;
  const size_t words;
  Word* const source;
  Word* const target;

 private:
  Participant& node_;
  bool drilled_;
};

using Copiers = std::vector<std::unique_ptr<Copier>>;

/// All get the same size, so that their figures compare.
Copiers open_copiers(Participant& node, Platform& platform) {
  std::vector<std::unique_ptr<Device>> devices;
  uint64_t bytes = node.options.max_bytes;
  for (int i = 0; i < platform.count(); ++i)
    bytes = std::min(bytes, devices.emplace_back(platform.open(i))->usable_bytes() / 2);
  if (bytes < node.options.max_bytes) print_reduced_size(bytes);
  const size_t words = std::max<size_t>(1, bytes / sizeof(Word));
  Copiers copiers;
  for (std::unique_ptr<Device>& device : devices)
    copiers.push_back(std::make_unique<Copier>(node, std::move(device), words, copiers.empty()));
  node.begin_work();
  return copiers;
}

void measure_memory(const Copier& copier, DataPattern pattern) {
  // There and back again, so that an error in any pass stays to the end.
  const std::array<Word*, 2> buffers = {copier.source, copier.target};
  const double rate =
      copier.rate([&] { copier.load_source(pattern); },
                  [&](int i) { copier.device->copy(buffers[1 - i % 2], buffers[i % 2], copier.words); });
  copier.report(copier.count_wrong(copier.source, pattern) + copier.count_wrong(copier.target, pattern),
                "copies within its memory");
  // Each byte is read and written.
  copier.figure("memoryBandwidthGBps", 2 * rate);
}

void measure_host(const Copier& copier, Word* host, DataPattern up, DataPattern down) {
  Device& device = *copier.device;
  copier.figure("hostToDeviceGBps",
                copier.rate([&] { fill_words(host, copier.words, up); },
                            [&](int) { device.upload(copier.target, host, copier.words); }));
  copier.report(copier.count_wrong(copier.target, up), "a copy from the host");
  copier.figure("deviceToHostGBps",
                copier.rate([&] { copier.load_source(down); },
                            [&](int) { device.download(host, copier.source, copier.words); }));
  copier.report(count_wrong_words(host, copier.words, down), "a copy to the host");
}

struct PeerCopy {
  size_t from;
  size_t to;
  double rate;
  uint64_t wrong;
};

/// Between each GPU and those up to two places away, one copy at a time.
std::vector<PeerCopy> measure_peers(const Copiers& copiers, uint64_t seed) {
  const size_t count = copiers.size();
  std::vector<PeerCopy> copies;
  for (size_t from = 0; from < count; ++from) {
    for (size_t to = 0; to < count; ++to) {
      const size_t ahead = (to + count - from) % count;
      if (ahead == 0 || std::min(ahead, count - ahead) > 2) continue;
      const Copier& sender = *copiers[from];
      const Copier& receiver = *copiers[to];
      const DataPattern pattern = bit_pattern(seed, static_cast<int>(copies.size()));
      const double rate = sender.rate([&] { sender.load_source(pattern); },
                                      [&](int) {
                                        sender.device->copy_to_peer(*receiver.device, receiver.target,
                                                                    sender.source, sender.words);
                                      });
      copies.push_back({from, to, rate, receiver.count_wrong(receiver.target, pattern)});
    }
  }
  return copies;
}

/// A bad GPU spoils all its copies and only one of each neighbour's, so each is judged by its best.
void judge_peers(const Copiers& copiers, const std::vector<PeerCopy>& copies) {
  std::set<size_t> named;
  for (size_t gpu = 0; gpu < copiers.size(); ++gpu) {
    std::vector<double> best_rates;
    for (const auto end : {&PeerCopy::from, &PeerCopy::to}) {
      double& best_rate = best_rates.emplace_back(0);
      uint64_t least_wrong = UINT64_MAX;
      for (const PeerCopy& copy : copies) {
        if (copy.*end != gpu) continue;
        best_rate = std::max(best_rate, copy.rate);
        least_wrong = std::min(least_wrong, copy.wrong);
      }
      if (least_wrong == 0 || copiers.size() == 2) continue;
      named.insert(gpu);
      copiers[gpu]->report(
          least_wrong, end == &PeerCopy::from ? "each copy to a neighbour" : "each copy from a neighbour");
    }
    copiers[gpu]->figure("peerBandwidthGBps", std::ranges::min(best_rates));
  }
  for (const PeerCopy& copy : copies) {
    if (named.contains(copy.from) || named.contains(copy.to)) continue;
    copiers[copy.to]->report(copy.wrong, "a copy from " + copiers[copy.from]->name(), Cause::kWrong);
  }
}

}  // namespace

void run_memory(Participant& node, Platform& platform) {
  const Copiers copiers = open_copiers(node, platform);
  node.in_parallel(platform.count(), [&](int index) {
    for (int64_t cycle = 0; more_cycles(node.options, cycle); ++cycle)
      measure_memory(*copiers[index], bit_pattern(cycle, index));
  });
}

void run_host_copy(Participant& node, Platform& platform) {
  const Copiers copiers = open_copiers(node, platform);
  std::vector<Word*> hosts;
  for (const auto& copier : copiers) hosts.push_back(copier->device->allocate_host(copier->words));
  for (int64_t cycle = 0; more_cycles(node.options, cycle); ++cycle) {
    // One at a time, since GPUs share PCIe switches and the host's memory.
    for (int i = 0; i < platform.count(); ++i)
      measure_host(*copiers[i], hosts[i], bit_pattern(cycle, 2 * i), bit_pattern(cycle, 2 * i + 1));
  }
}

void run_peer_copy(Participant& node, Platform& platform) {
  if (platform.count() < 2) throw Failure(Cause::kSetup, "peer-copy needs at least 2 GPUs");
  const Copiers copiers = open_copiers(node, platform);
  for (int64_t cycle = 0; more_cycles(node.options, cycle); ++cycle)
    judge_peers(copiers, measure_peers(copiers, cycle));
}

}  // namespace muster::probe
