#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <thread>

#include "node/probe/benchmarks.h"
#include "node/probe/collective_bench.h"
#include "node/probe/gemm_bench.h"

namespace muster::probe {
namespace {

/// Keeps a device multiplying, on a thread of its own.
class GemmLoad {
 public:
  GemmLoad(Participant& node, GemmBench& bench)
      : thread_([this, &node, &bench] { node.guarded([&] { work(bench); }); }) {}

  /// What was done since the last call. Waits until there is something.
  GemmWork take() {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&] { return done_.operations > 0; });
    return std::exchange(done_, {});
  }

  bool corrupt() const { return corrupt_; }

  void stop() {
    stopping_ = true;
    thread_.join();
  }

 private:
  void work(GemmBench& bench) {
    while (!stopping_) {
      const GemmWork batch = bench.run(GemmBench::kBatch);
      if (batch.corrupt) corrupt_ = true;
      const std::lock_guard lock(mutex_);
      done_.add(batch);
      progressed_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable progressed_;
  GemmWork done_;
  std::atomic<bool> corrupt_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

/// What the ranks tell each other about once a second. All decide from the merged one, and so alike.
struct CheckIn {
  /// Summed over the rounds since the last one.
  Measurement collective;
  double elapsed = 0;
  bool corrupt = false;
};

CheckIn merge_check_ins(const CheckIn& a, const CheckIn& b) {
  return {across_ranks(a.collective, b.collective), std::max(a.elapsed, b.elapsed), a.corrupt || b.corrupt};
}

/// When the window that is open at `elapsed` ends. A last piece shorter than half a window joins the one
/// before: the worst window is judged, and a short one is noisy.
double window_end(const Options& options, double elapsed) {
  const double window = to_seconds(options.window);
  const double duration = to_seconds(options.duration);
  const double end = (std::floor(elapsed / window) + 1) * window;
  return duration - end < window / 2 ? duration : end;
}

void print_group_window(const CollectiveShape& shape, double seconds, int window) {
  if (shape.rank != 0 || shape.ranks == 1) return;
  Records::group_figure("", "busBandwidthGBps", shape.bus_gbps(seconds), window);
  Records::group_figure("", "algBandwidthGBps", shape.alg_gbps(seconds), window);
}

void burn(Rank& rank, CollectiveBench& bench, GemmLoad& load, const std::string& device) {
  Participant& node = rank.node();
  const CollectiveShape shape = bench.shape(bench.max_bytes());
  const auto began = std::chrono::steady_clock::now();
  double elapsed = 0;
  double round_seconds = 1;
  for (int window = 1; elapsed < to_seconds(node.options.duration); ++window) {
    const double end = window_end(node.options, elapsed);
    double window_seconds = 0;
    double window_rounds = 0;
    do {
      const int rounds =
          static_cast<int>(std::clamp(std::min(1.0, end - elapsed) / round_seconds, 1.0, 1000.0));
      CheckIn mine;
      for (int i = 0; i < rounds; ++i) {
        const Measurement round = bench.measure(shape, false);
        mine.collective.seconds += round.seconds;
        mine.collective.wrong += round.wrong;
      }
      mine.elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
      mine.corrupt = load.corrupt();
      const CheckIn all = rank.combine(mine, merge_check_ins);
      if (all.corrupt || all.collective.wrong > 0) return node.note_failed_check();
      round_seconds = (all.elapsed - elapsed) / rounds;
      elapsed = all.elapsed;
      window_seconds += all.collective.seconds;
      window_rounds += rounds;
    } while (elapsed < end);
    node.records.figure(device, "gemmTFLOPs", load.take().tflops(), window);
    print_group_window(shape, window_seconds / window_rounds, window);
  }
}

void burn_in_rank(Rank& rank, Platform& platform) {
  Participant& node = rank.node();
  const std::unique_ptr<Device> network = platform.open(rank.local());
  const std::unique_ptr<Device> compute = platform.open(rank.local(), Priority::kBackground);
  const std::string& name = network->info().name;
  GemmBench gemm(node, *compute, node.place.drills.corrupt && rank.local() == 0);
  const Strings& interfaces = node.options.interfaces;
  CollectiveBench bench(rank, *network, Collective::kAllReduce,
                        {.label = name, .interface = interfaces.empty() ? "" : interfaces[0]});
  // NCCL makes more connections for large sizes, which is best done on an idle device.
  bench.warm_up(bench.shape(bench.max_bytes()));
  rank.meet();
  node.begin_work();

  GemmLoad load(node, gemm);
  // A failure must end the process here: unwinding would wait for the other thread.
  node.guarded([&] { burn(rank, bench, load, name); });
  load.stop();
  bench.close();
}

}  // namespace

void run_burn_in(Participant& node, Platform& platform) {
  Team(node, platform.count()).run([&](Rank& rank) { burn_in_rank(rank, platform); });
}

}  // namespace muster::probe
