#pragma once

#include <set>
#include <string>
#include <vector>

#include "run/history/convictions.h"

// The convictions that a series of runs leaves.

namespace muster::history {

/// Oldest first, with those that have ended.
using Convictions = std::vector<Conviction>;

/// The others are there only to be retested, and go with their run or when a later one names the part.
inline bool is_lasting(const Conviction& conviction) { return conviction.is_real() && conviction.convicted; }

/// `run` is empty for a release by hand.
void end_conviction(Conviction& conviction, Time when, const std::string& run);

/// Ends those that the run clears, and adds its own. One that stands already keeps its test and its level.
void weigh_run(const Run& run, const Verdict& verdict, Convictions& all);

/// The real nodes that stand convicted.
std::set<std::string> convicted_nodes(const Convictions& all);
/// The parts convicted on such nodes as `run`'s, that still are or were at some time after `since`.
std::set<std::string> convicted_since(const Convictions& all, const RunHeader& run, Time since);
/// What `muster retest NAME` repeats: the part's real convictions, or else what the latest run that named it
/// found. `backend` narrows them, unless it is empty.
Convictions tests_of(const Convictions& all, const std::string& name, const std::string& backend);

}  // namespace muster::history
