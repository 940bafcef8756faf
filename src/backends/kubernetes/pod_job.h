#pragma once

#include "backends/common/process_group.h"
#include "backends/kubernetes/blockage.h"
#include "backends/kubernetes/pod_set.h"

namespace muster::kubernetes {

/// One attempt at a torch, mpi or exec job: it turns what its pods do into the engine's events. Everything
/// that it needs is in the cluster, so another process can take it up. It never blocks.
class PodJob {
 public:
  /// Refers to `context`.
  PodJob(RunContext& context, const Launch& launch);

  void advance(std::vector<Event>& events);
  /// For the engine, which has journalled that it is stopping the job.
  void stop();
  /// For anyone else. The job could not test, unless it has ended already.
  void cancel(const std::string& cause);

  /// Its JobEnded has been reported. Once that is journalled, its pods can be removed.
  bool has_ended() const { return phase_ == Phase::kEnded; }
  std::unique_ptr<PodSet> take_pods() { return std::move(pods_); }

 private:
  enum class Phase { kRunning, kReading, kHalting, kEnded };

  void follow_members();
  void conclude();
  void read_logs(std::vector<Event>& events);
  void open_log(size_t index, PodLog::Need need);
  /// Whether the verdict is drawn from that member's output, however it ends.
  bool is_heard(size_t index) const;

  RunContext& context_;
  std::string job_;
  LaunchKind launch_kind_;
  PodLog::Need need_;
  std::unique_ptr<PodSet> pods_;
  ProcessGroup gang_;
  Blockage blockage_;
  bool reattached_;
  /// The engine has been told that its batch Job exists.
  bool created_;
  std::map<size_t, std::shared_ptr<PodLog>> logs_;
  /// Why a log that the verdict needs was not read to its end.
  std::string unread_;
  std::set<size_t> reported_lost_;
  Phase phase_ = Phase::kRunning;
  bool stopped_ = false;
  JobEnd end_;
};

}  // namespace muster::kubernetes
