#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/random.h"
#include "run/plan/diagnosis/assessment.h"

namespace muster::diagnosis {

// The purposes of trials.
inline constexpr const char* kScreening = "screening";
inline constexpr const char* kRetest = "retest";
inline constexpr const char* kControl = "control";
inline constexpr const char* kClosing = "closing";

/// A round in the making: which nodes are still spare, and how much already crosses each uplink.
class Round {
 public:
  /// Every node that is not out begins as spare.
  explicit Round(const Assessment& state);

  const Assessment& state() const { return state_; }
  Random& random() { return random_; }
  bool empty() const { return trials_.empty(); }
  std::vector<Trial> take() && { return std::move(trials_); }

  const std::set<int>& spare() const { return spare_; }
  bool is_busy(int node) const { return busy_[node]; }
  /// Keeps a suspect from being taken to fill up a group.
  void reserve(int node) { spare_.erase(node); }

  /// Refuses a group with a busy node, one that would fill an uplink unless `may_fill`, one that the set-up
  /// is known to break, and one that has run too often to tell anything new.
  bool add(Nodes group, Path path, const char* purpose, bool may_fill = false);
  /// Runs one of the probe's own tests, which is no evidence for the inference.
  void add_test(const Nodes& group, const char* test);

  /// `group` with spare nodes added, the nearest first, until it has `size` or none is left that `path` can
  /// reach.
  Nodes fill(Nodes group, Path path, int size, bool leave_rack = true);
  /// The same, taking `shunned` nodes only if the others do not suffice.
  Nodes fill_shunning(Nodes group, Path path, int size, Nodes shunned);
  /// Adds pairs that cross a switch's uplink, to partners as different and as sound as can be, until `wanted`
  /// cross it or no more can without filling it.
  void cross(int over, int wanted, const char* purpose);

 private:
  using Key = std::pair<Nodes, bool>;

  bool has_room(int over) const {
    return flows_[over] < state_.layout.switches[over].quiet_flows() && !is_fenced(over);
  }
  bool is_fenced(int over) const {
    return state_.settings.faulty_uplinks.contains(state_.layout.switches[over].name);
  }
  bool is_broken_by_setup(Path path, int size, int tiers) const;
  void fill_from(Nodes& group, Range range, int size);
  void fill_from_neighbours(Nodes& group, int size);
  /// A spare node of `range` outside `except`, or -1.
  int pick_spare(Range range, Range except);
  /// Less is better.
  double crossing_cost(int over, int inside, int outside) const;
  void note_crossing(const Nodes& group);

  const Assessment& state_;
  Random random_;
  std::vector<Trial> trials_;
  std::set<int> spare_;
  std::vector<bool> busy_;
  std::vector<int> flows_;
  std::vector<double> uplink_risks_;
  bool rings_;
  std::vector<const Case*> broken_setups_;
  std::map<Key, int> times_run_;
  /// How often two switches of one tier have been at the ends of a pair.
  std::map<std::pair<int, int>, int> times_joined_;
};

/// Adds the runs that tell most about each open case.
void add_retests(Round& round);
/// The part of that for some uplinks, likeliest first.
void add_uplink_retests(Round& round, const std::vector<const Case*>& uplinks);

/// Adds the runs that spare nodes and uplinks still need before they can be cleared.
void add_coverage(Round& round);
/// Two parts of that.
void add_crossings(Round& round);
void add_pairs_within_racks(Round& round);
/// In place of that, behind the user's own groups: small groups on the paths and uplinks that those took.
void add_references(Round& round);
/// Puts the nodes that are left to use, in a round that runs anyway.
void add_extras(Round& round);
/// Whether the case is about an uplink that fails only when it is full.
bool needs_saturation(const Case& one, const Assessment& state);
/// Fills the uplinks of the lowest tier that has not been filled yet or has such a case, if the user allows
/// it.
void add_saturation(Round& round);

}  // namespace muster::diagnosis
