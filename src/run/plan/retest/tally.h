#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/cluster/cluster.h"
#include "run/plan/job.h"
#include "run/plan/retest/conviction.h"
#include "run/plan/workflow_spec.h"

// Whether jobs repeat the test that made a conviction, and what they then show. A retest and an ordinary run
// are both judged here. Each function needs the conviction's `test`.

namespace muster::retest {

/// The first of `nodes` that is the convicted part, or hangs on it. Null if there is none.
const Node* anchor_of(const Conviction& conviction, const Strings& nodes, const Cluster& cluster);
/// Whether the trial uses NVLink between nodes, where they share a clique.
bool uses_nvlink(const Trial& trial, const Cohort& cohort);
/// What the part's traffic goes through in such a group, as `ConvictingTest::paths` has it. Nothing if the
/// group does not exercise the part. It needs no `test`.
std::optional<Strings> paths_of(const Conviction& conviction, const Strings& nodes, bool nvlink,
                                const Cluster& cluster);

enum class Match {
  kNone,
  /// A larger group or a longer path. It proves the part if it reaches the level, and may be slower by
  /// design.
  kHarder,
  kSame,
};
Match match(const Conviction& conviction, const Trial& trial, const Cohort& cohort, const Cluster& cluster);

/// What one job shows of the part.
struct JobReading {
  Outcome outcome = Outcome::kCouldNotTest;
  Reason reason = Reason::kNotReached;
  std::string message;
  /// Wrong data or a device's own error, which later passes do not make up for.
  bool final = false;
};
JobReading read_job(const Conviction& conviction, const Job& job);

/// Counted in rounds.
struct Tally {
  /// A burn-in's segment counts by its length.
  double passes = 0;
  int failures = 0;
  int untested = 0;
  Strings failed_jobs;
  /// The last bad reading, or a final one.
  JobReading bad;
  /// The last that could not test.
  JobReading obstacle;

  /// Each bad round costs as many passes again, so one hiccup keeps no part out of service.
  bool proves(int needed) const { return !condemns() && passes >= needed * (1 + failures); }
  bool condemns() const { return bad.final || failures > 2 || (failures == 2 && passes == 0); }
};
/// `jobs` are of `workflow`, in order. Those that do not repeat the test are passed over.
Tally tally(const Conviction& conviction, std::span<const Job* const> jobs, const WorkflowSpec& workflow,
            const Cluster& cluster);

}  // namespace muster::retest
