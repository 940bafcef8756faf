#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "run/engine/backend.h"
#include "run/engine/journal.h"
#include "run/engine/node_health.h"
#include "run/engine/reader_factory.h"
#include "run/engine/running_job.h"
#include "run/plan/planner.h"
#include "run/plan/thresholds.h"

namespace muster {

/// What the engine wants done, in this order: the journal first, so that nothing runs unrecorded.
struct Actions {
  Changes changes;
  std::vector<Launch> launches;
  Strings stops;
};

/// Carries out a Run: plan a round, run it, weigh the evidence, repeat. It never blocks, reads no clock and
/// does no I/O: events and the time go in, actions come out.
class Engine {
 public:
  /// What becomes of a stored run. Jobs with a result stand either way.
  enum class Resumption {
    /// Its jobs ended with its process: those that were cut short run again, and its deadline starts afresh.
    kRelaunch,
    /// It has gone on without a process, and is picked up just as it is.
    kReattach,
  };

  /// `run` is new, or as the journal left it. What its results quote of the output goes through `redactor`.
  Engine(Run run, Time now, Resumption resumption = Resumption::kRelaunch, Redactor redactor = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Actions step(Time now, std::vector<Event> events);
  /// Stops the running jobs at the next step, and starts no more.
  void halt(Halt halt);

  /// The time by which `step` must be called even if nothing happens.
  Time next_alarm() const;
  bool finished() const { return run_.status.ended.has_value(); }
  const Run& run() const { return run_; }
  Run take_run() && { return std::move(run_); }

 private:
  void reopen();
  void reattach(Time now);
  void handle(JobCreated& event, Time now);
  void handle(JobOutput& event, Time now);
  void handle(JobBlocked& event, Time now);
  void handle(JobEnded& event, Time now);
  void handle(NodeLost& event, Time now);
  void handle(NodeObserved& event, Time now);
  void handle(RunHalted& event, Time now);
  void call_off_followers(const Job& ended);
  void check_clocks(Time now);
  void stop_job(const std::string& name, Stop stop, Time now);

  void enter_workflow();
  /// Plans until there is a job to launch or nothing is left to do.
  void advance();
  void close_round();
  RunningJob& track(JobIndex index, Time now);
  bool only_probes_follow() const;
  void launch(Job& job, bool reattach = false);
  void launch_pending(Time now);

  Workflow& workflow() { return run_.workflows[current_]; }
  Job& job_at(JobIndex index) { return run_.workflows[index.workflow].jobs[index.job]; }

  Run run_;
  Redactor redactor_;
  Time deadline_ = Time::max();
  size_t node_count_;
  std::set<std::string> lost_nodes_;
  NodeHealth health_;
  int round_ = 0;
  /// Of those that were planned last.
  int first_open_round_ = 0;

  size_t current_ = 0;
  std::unique_ptr<Planner> planner_;
  std::vector<Thresholds> thresholds_;
  std::vector<ReaderFactory> readers_;
  std::map<std::pair<size_t, JobShape>, std::shared_ptr<const Command>> commands_;
  Pace pace_;
  /// Of the workflow's jobs that worked.
  Duration longest_{};
  Time next_straggler_ = Time::max();
  std::deque<size_t> pending_;
  std::map<std::string, RunningJob> running_;
  bool health_changed_ = false;

  Actions actions_;
};

/// A planner's round as jobs, under their deterministic names.
std::vector<Job> make_jobs(const WorkflowSpec& workflow, int round, std::vector<Trial> trials);
JobShape shape_of(const Trial& trial);

}  // namespace muster
