#pragma once

#include <map>
#include <set>

#include "features/explain/evidence.h"

namespace muster::explain {

/// Reads what torchrun, srun and mpirun say of the processes that they started.
class LauncherLines {
 public:
  /// torchrun's summary, as far as one agent has printed it.
  struct Summary {
    Origin entry;
    bool root_cause = false;
  };

  explicit LauncherLines(LogEvidence& evidence) : evidence_(evidence) {}

  /// `text` is trimmed. True if the line is a launcher's. Each of `ended` lacks its quote.
  bool read(std::string_view text, int64_t line, Summary& summary, std::vector<Event>& ended);
  /// The last line of an earlier attempt at the job, or 0.
  int64_t restart_line() const { return restart_line_; }

 private:
  /// Once Slurm ends a step, it kills whatever is left.
  bool tells_of_process(std::optional<Sign> sign) const {
    return sign && (!step_is_ending_ || sign != Sign::kKilled);
  }
  bool read_summary(std::string_view text, int64_t line, Summary& summary, std::vector<Event>& ended);
  bool read_srun(std::string_view text, std::vector<Event>& ended);

  LogEvidence& evidence_;
  /// Processes that a launcher ended, which says nothing of them.
  std::set<int> closed_;
  bool step_is_ending_ = false;
  /// By an agent's first rank, the line of its last summary.
  std::map<int, int64_t> summaries_;
  int64_t restart_line_ = 0;
};

/// What an exit status says, with a signal as its negative. Nothing for success, or for being told to stop.
std::optional<Sign> sign_of_exit(int status);

}  // namespace muster::explain
