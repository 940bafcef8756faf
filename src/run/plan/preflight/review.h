#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/findings/conclusion.h"
#include "run/plan/preflight/readings.h"

namespace muster::preflight {

/// Where one check stands.
struct CheckProgress {
  enum class State {
    /// It has not run, or an obstacle may yet go away.
    kWanted,
    kPassed,
    /// Every run was bad, but there have been too few to say.
    kSuspect,
    /// It holds a part that was found at fault.
    kSpoilt,
    /// Every run was bad, and no part could be blamed.
    kFailed,
    /// Slower than its peers every time, but by no more than a sound network's design can explain.
    kSluggish,
    /// Every run was bad, as it would be if the set-up or the budget were the cause.
    kUnclear,
    /// It could not run.
    kObstructed,
  };

  const Check* check = nullptr;
  State state = State::kWanted;
  std::vector<const Reading*> readings;
  /// The bad run that looks best; null if none was bad.
  const Reading* mildest = nullptr;
  /// The groups that its bad runs are about: the slow ones of a split, or else all.
  Strings groups_at_fault;

  bool troubled() const { return state >= State::kSuspect && state <= State::kUnclear; }
};

/// All that the evidence says. The inference says which runs were bad and which part is to blame. Here is
/// decided when a check has failed, and which faults stop the job. It refers to its arguments, and to itself.
struct Review {
  /// When nothing more can be run, a little less proof has to do.
  enum class Occasion { kPlanning, kLastWord };

  Review(const CheckList& all_checks, const Evidence& evidence, Occasion occasion = Occasion::kLastWord);
  Review(const Review&) = delete;
  Review& operator=(const Review&) = delete;

  /// Decides again, from the same inference.
  void weigh_for(Occasion occasion);

  const CheckProgress& progress_of(const Check& check) const {
    return progress[&check - check_list.checks.data()];
  }
  /// Whether the node has had a good link of its own, on the path that `group` takes.
  bool has_passing_link(const std::string& node, const Strings& group) const;
  /// Whether the fault would show in what the job sends.
  bool depends_on(const diagnosis::Case& one) const;
  /// The nodes that are out, or have not passed their own check.
  std::set<std::string> unfit() const;

  const CheckList& check_list;
  diagnosis::Assessment diagnosis;
  std::vector<Reading> readings;
  /// For each of the checks in the list.
  std::vector<CheckProgress> progress;
  /// The parts that the diagnosis convicts and that the job depends on.
  std::vector<Finding> findings;
  /// Nodes on which nothing more is run: convicted, lost or busy.
  std::set<std::string> out;
  /// Nodes that have had a good run with another, beside peers to compare it with.
  std::set<std::string> cleared;

 private:
  /// How many bad runs like this one, with no good one, prove a fault.
  size_t runs_needed(const Reading& example) const;
  /// Whether some other run shows that one like this can work here, and in the time allowed.
  bool others_worked(const Job& failed) const;
  void settle(CheckProgress& one) const;
  const Reading& reading_of(int sample) const { return *by_job_.at(diagnosis.job_of(sample).name); }
  bool stops_the_job(const diagnosis::Case& one) const;
  void name_parts();
  void spoil_checks();

  Occasion occasion_ = Occasion::kLastWord;
  std::map<std::string_view, const Reading*> by_job_;
  /// By cohort and size, of the runs that worked.
  std::map<std::pair<size_t, size_t>, Duration> quickest_;
  /// Each node with whether its good link was on NVLink.
  std::set<std::pair<std::string, bool>> vouched_for_;
};

Conclusion conclude(const Review& review);

}  // namespace muster::preflight
