#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <thread>

#include "backends/kubernetes/pod_watch.h"
#include "clients/kube/work_queue.h"

namespace muster::kubernetes {

/// How far a container's log has been read, so that a later request carries on with each line once. The
/// kubelet can only start at a whole second.
class LogCursor {
 public:
  explicit LogCursor(bool keep_times) : keep_times_(keep_times) {}

  /// Call before each request. It gives the request's sinceTime, which is empty at first.
  std::string resume();
  /// The whole lines that are new, from the next piece of a log that was requested with timestamps.
  std::string take(std::string_view piece);
  /// The same for a last line that has no line feed.
  std::string take_rest() { return partial_.empty() ? "" : take("\n"); }

 private:
  bool is_new(std::string_view stamp);

  bool keep_times_;
  std::string partial_;
  std::optional<Time> second_;
  /// The lines of that second that were taken, and those of them that this request has still to repeat.
  size_t taken_ = 0;
  size_t to_repeat_ = 0;
};

/// One pod's log as it is being read. For any thread.
class PodLog {
 public:
  enum class Need {
    /// It is read once, at the end, if that can be done.
    kBestEffort,
    /// The verdict depends on all of it.
    kWhole,
    /// And on getting it as it is written. Its lines keep their times, so that a second reading gives the
    /// same.
    kLive,
  };

  PodLog(std::string job, std::string pod, Need need)
      : job_(std::move(job)), pod_(std::move(pod)), need_(need), cursor_(need == Need::kLive) {}

  struct News {
    std::string lines;
    /// Why the last request failed.
    std::string failure;
    /// Nothing more will come.
    bool done = false;
  };
  News take();

 private:
  friend class LogReader;

  std::string job_;
  std::string pod_;
  Need need_;
  std::stop_source finishing_;
  // Only for the worker whose turn it is.
  LogCursor cursor_;
  bool just_followed_ = false;
  int failed_finals_ = 0;

  std::mutex mutex_;
  News news_;
};

/// Reads a run's logs over a bounded number of connections. Logs are followed while there is room, which is
/// proof against rotation; the others take turns.
class LogReader {
 public:
  static constexpr int kMostFollowed = 12;
  static constexpr int kMostStreams = 16;

  /// Refers to `wakeups`, where a log's job is posted when it has new output.
  LogReader(kube::Client client, std::string ns, Wakeups& wakeups);
  ~LogReader();

  /// The pod's workload has started.
  void begin(const std::shared_ptr<PodLog>& log);
  /// Reads what there is now, and no more. It need not have begun.
  void finish(const std::shared_ptr<PodLog>& log);

 private:
  void enqueue(const std::shared_ptr<PodLog>& log);
  void work(const std::stop_token& stop);
  /// When its next turn is due, if it wants one.
  std::optional<Duration> take_turn(PodLog& log, const std::stop_token& stop);
  void read(PodLog& log, bool follow, const std::stop_token& stop);
  void tell(PodLog& log, const PodLog::News& news);

  kube::Client client_;
  std::string ns_;
  Wakeups& wakeups_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PodLog>> logs_;
  kube::WorkQueue queue_;
  std::atomic<int> followed_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace muster::kubernetes
