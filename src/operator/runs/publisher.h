#pragma once

#include <condition_variable>
#include <thread>

#include "clients/kube/client.h"
#include "clients/kube/work_queue.h"
#include "operator/runs/status.h"
#include "run/engine/journal.h"

namespace muster::runs {

/// Writes a status, and records an event if the phase has changed. Nothing happens to an object of another
/// uid than `object`'s, if that has one. Throws ApiError.
void write_status(const kube::Client& client, const Doc& object, const ResourceStatus& status);

/// Shows a run in its resource, and in Workflows and Jobs that it creates. It writes on a thread of its own,
/// and passes over states that have been overtaken, so a slow server holds no round up.
class Publisher {
 public:
  /// Of each workflow, so many jobs get a Job as they are launched, and as many more if they do not pass. The
  /// probe's jobs get none.
  static constexpr size_t kMostJobs = 100;

  Publisher(kube::Client client, kubernetes::RunScope site);

  /// After each of the engine's steps, from its thread.
  void update(const Run& run, const Changes& changes, Time now);
  /// Gives the Workflows and Jobs their last statuses, and returns when those are written or refused. The
  /// run's own is left to the caller. Throws pods::Abandoned.
  void finish(const Run& run, const Verdict& verdict, const std::stop_token& stop);

 private:
  struct Wanted {
    /// As it is to be created.
    Doc object;
    /// The name of the Workflow that owns it, for a Job.
    std::string workflow;
    ResourceStatus status;
  };

  void show_workflow(const Run& run, size_t index, bool run_is_over);
  void show_job(const Run& run, JobIndex index, bool run_is_over);
  void want(Wanted wanted);
  void work(const std::stop_token& stop);
  void write(const kube::Client& client, Wanted wanted);

  kube::Client client_;
  kubernetes::RunScope site_;
  std::string group_;

  // The engine's thread has these to itself.
  std::optional<Verdict> verdict_;
  std::set<JobIndex> shown_;
  std::map<size_t, size_t> failures_shown_;
  std::set<size_t> stale_workflows_;
  Time next_summary_;

  std::mutex mutex_;
  std::condition_variable_any written_;
  /// By kind and name. An entry stays until it has been written.
  std::map<kube::Key, std::shared_ptr<const Wanted>> wanted_;
  kube::WorkQueue queue_;
  /// The writer's: the type, name and uid of each object that has been found or created.
  std::map<kube::Key, Doc> known_;
  std::jthread writer_;
};

}  // namespace muster::runs
