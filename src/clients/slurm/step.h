#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/poller.h"
#include "clients/slurm/client.h"

namespace muster::slurm {

struct StepSpec {
  std::string job;
  /// Each task's node, in the order of their ranks.
  Strings tasks;
  /// srun's.
  Strings flags;
  /// Shell text that each task runs, with `arguments` as $1 and on. It ends with the task's status, and may
  /// set `said` to a line that explains it.
  std::string script;
  Strings arguments;
  Environment env;
  /// Every task reads this on its standard input, once all have begun: srun ends them all if it cannot start
  /// one.
  std::string input;
  /// How long to keep trying while slurmctld is away.
  Duration patience{};
};

/// What a task said of itself. srun's own messages differ between releases, and do not say which task failed
/// first.
struct TaskReport {
  std::string node;
  /// Among the node's tasks.
  size_t index = 0;
  /// As a shell gives it. Unset if the task has only just begun.
  std::optional<int> status;
  std::string said;
};

/// The words that start a step, up to its script.
Strings srun_words(const StepSpec& spec, const std::string& nodelist);

/// How many GPUs a step can have on each of `nodes`, given what its job holds. A step that asks for none
/// takes over the job's request, such as one GPU for each task; and Slurm cannot give one an uneven number.
int gpus_for_step(const std::map<std::string, int>& held, const Strings& nodes);

/// By node, why srun's messages say that a task there did not start or failed.
std::map<std::string, std::string> failed_launches_in(std::string_view errors);

/// A job step, run by an srun that never outlives this object or this process. It never blocks.
class Step {
 public:
  /// Throws CouldNotTest.
  explicit Step(StepSpec spec);

  void watch(Poller& poller);
  /// What has arrived since the last call: the tasks' standard output and error, and their reports.
  std::string take_output() { return std::exchange(output_, {}); }
  std::vector<TaskReport> take_reports() { return std::exchange(reports_, {}); }
  /// The end of what srun and slurmstepd have said.
  const std::string& errors() const { return errors_; }
  /// The nodes on which srun could not start it, each with the cause.
  std::map<std::string, std::string> failed_launches() const;
  bool has_begun_on(const std::string& node) const { return begun_.contains(node); }
  bool all_begun() const { return begun_.size() == spec_.tasks.size(); }
  /// When a task last began or the input last moved.
  Time last_progress() const { return last_progress_; }

  /// Sends the tasks SIGTERM, and kills them a little later.
  void stop();
  /// Set once srun has ended and all its output has arrived.
  const std::optional<ExitStatus>& status() const { return status_; }
  /// srun had to be killed before it had seen the tasks end.
  bool abandoned() const { return status_ && status_->signal != 0 && !id_.empty(); }
  /// JOB.STEP, once a task has begun.
  const std::string& id() const { return id_; }

 private:
  void launch();
  bool read_errors();
  void take_line(std::string_view line);
  void finish();

  StepSpec spec_;
  Time give_up_;
  std::string id_;
  std::multiset<std::string> begun_;
  std::string_view unsent_;
  Fd input_;
  Fd output_pipe_;
  Fd error_pipe_;
  std::string output_;
  std::string partial_line_;
  std::string errors_;
  std::vector<TaskReport> reports_;
  Time last_progress_;
  Time relaunch_at_ = Time::max();
  Time kill_at_ = Time::max();
  std::optional<Process> scancel_;
  std::optional<Process> srun_;
  std::optional<ExitStatus> status_;
};

}  // namespace muster::slurm
