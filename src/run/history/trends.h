#pragma once

#include <map>
#include <string>
#include <vector>

#include "run/history/record.h"

namespace muster::history {

/// A part, or the fleet, whose latest figure is below its own past.
struct Slowdown {
  Trait trait;
  /// With no node, it is the whole fleet, and the figures are medians over it.
  NodeOrDevice part;
  double before = 0;
  double now = 0;
  /// The share of the speed that was lost.
  double loss = 0;
};

/// A part that was singled out in several runs.
struct Offender {
  FindingKind kind = FindingKind::kNode;
  std::string name;
  bool simulated = false;
  Strings runs;
  /// Of the last time.
  Reason reason = Reason::kWorkloadFailed;
};

/// Each part's figures over the runs that it is given, oldest first.
class Trends {
 public:
  void add(const RunRecord& record);

  /// A part's latest figure is held against the median of its earlier ones. It must have lost more than
  /// `tolerance` and than their own scatter explains, on top of whatever the whole fleet has lost.
  std::vector<Slowdown> slowdowns(double tolerance) const;
  /// How many figures have a past.
  size_t comparable() const;
  /// The most often convicted first.
  std::vector<Offender> repeat_offenders() const;

 private:
  std::map<Trait, std::map<NodeOrDevice, std::vector<double>>> series_;
  std::map<std::pair<bool, std::string>, Offender> convicted_;
};

/// How a category's result on some parts differs between two runs.
struct Shift {
  enum class Kind { kNewlyFailed, kStillFailed, kRepaired, kNoLongerTested };
  Kind kind = Kind::kNewlyFailed;
  std::string category;
  Strings names;
};
constexpr auto names_of(Shift::Kind /*unused*/) {
  return std::to_array<std::string_view>({"newly-failed", "still-failed", "repaired", "no-longer-tested"});
}

struct Comparison {
  /// Failed if anything newly failed or became slower; could not test if the runs have nothing in common.
  Outcome outcome = Outcome::kCouldNotTest;
  std::vector<Shift> shifts;
  std::vector<Slowdown> slowdowns;
  size_t figures = 0;
};

Comparison compare(const RunRecord& before, const RunRecord& after, double tolerance);

}  // namespace muster::history
