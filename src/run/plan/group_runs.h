#pragma once

#include <map>
#include <optional>
#include <vector>

#include "run/plan/planner.h"

namespace muster {

/// One thing that was wrong with one run.
struct Setback {
  const Job* job = nullptr;
  Reason reason = Reason::kWorkloadFailed;
  /// Empty if it is about the whole group.
  std::string node;
  std::string device;
  std::string message;
  /// Set if it was slow.
  std::optional<ExpectedSpeed> expected;
  std::optional<double> slowdown;
  /// The design may be the cause, so it keeps the group from passing and blames nobody.
  bool blameless = false;
};

/// All runs of one of the user's groups.
struct GroupRecord {
  enum class State {
    /// Nothing went wrong, or nothing that came again.
    kSound,
    /// More runs must tell a hiccup from a fault.
    kInDoubt,
    kFailed,
    /// Its latest run could not test, or lost an agent.
    kObstructed,
  };

  const Trial& trial() const { return jobs[0]->trial; }

  State state = State::kSound;
  std::vector<const Job*> jobs;
  /// Those that nothing was wrong with.
  std::vector<const Job*> good;
  std::vector<Setback> setbacks;
  /// Those that came too often for hiccups, or that need no second look.
  std::vector<Setback> confirmed;
};

/// The user's groups, in the order of their first runs. One bad run is retried, and is neither a verdict nor
/// forgotten.
///
/// A run is bad if it failed, if a figure of it is below its peers', or if it is in `found_slow`. The figure
/// of a whole group is held to its peers here only in the cohorts that are not `diagnosed`, since the
/// diagnosis knows which groups take like paths.
std::vector<GroupRecord> record_groups(const WorkflowSpec& workflow, std::span<const Job> jobs,
                                       const std::set<size_t>& diagnosed,
                                       const std::map<const Job*, Setback>& found_slow = {});

/// Whether the exit status and the thresholds are the user's own verdict on their own program, which is not
/// run again unless it was slow.
bool is_users_verdict(const WorkflowSpec& workflow, const Cohort& cohort);

/// The cohorts whose groups can go on into a diagnosis.
std::set<size_t> diagnosable_cohorts(const WorkflowSpec& workflow);

}  // namespace muster
