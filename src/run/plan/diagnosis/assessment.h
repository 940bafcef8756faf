#pragma once

#include <array>
#include <vector>

#include "diagnosis/collectives/posterior.h"
#include "run/plan/diagnosis/job_samples.h"
#include "run/plan/diagnosis/policy.h"
#include "run/plan/planner.h"

namespace muster::diagnosis {

/// Where a suspect stands.
struct Case {
  const Suspect* suspect = nullptr;
  /// Its likeliest hypothesis.
  const Hypothesis* best = nullptr;
  /// Its probability, with intermittent faults counted only in part: ruling them out takes many rounds.
  double weight = 0;
  /// It has passed so often since it last failed that an intermittent fault is left as a warning.
  bool stays_away = false;
  /// Set if it has failed only in groups of this size or more, and passed in a small one since. What is left
  /// is a fault that comes and goes or needs that size, and such a group tests for both at once.
  int size_to_retest = 0;
  /// The anomalous samples that it accounts for and no other likely fault does.
  std::vector<int> shown;
  /// In how many rounds those were.
  size_t rounds = 0;
  /// Likely enough, and seen in enough rounds, to be reported.
  bool convicted = false;
  /// More runs are wanted. A convicted part may still be open, while the doubts of all add up to too much.
  bool open = false;

  const Part& part() const { return suspect->part; }
  double probability() const { return suspect->probability; }
};

/// What a node has been through on one path.
struct PathRecord {
  int tries = 0;
  /// Further runs, which went wrong beside a convicted node or across an uplink.
  int spoilt = 0;
  /// Runs in which nothing showed, and those of them in groups of the least size and in larger ones.
  int passes = 0;
  int small_passes = 0;
  int large_passes = 0;
  /// All its runs in groups of the least size.
  int small_runs = 0;
};

struct NodeState {
  /// Lost or convicted.
  bool out = false;
  /// Under a leaf that is probably at fault.
  bool behind_fault = false;
  /// Nodes with the same number reach each other by no uplink that is probably at fault.
  int island = 0;
  std::array<PathRecord, 3> records;

  /// A mixed run counts as one through the network.
  PathRecord& on(Path path) { return records[static_cast<size_t>(std::min(path, Path::kNetwork))]; }
  const PathRecord& on(Path path) const {
    return records[static_cast<size_t>(std::min(path, Path::kNetwork))];
  }
};

/// All that the evidence says about one cohort. It refers to its arguments, and to itself.
struct Assessment {
  Assessment(size_t cohort_index, const Layout& cohort_layout, const Settings& cohort_settings,
             const Evidence& all_evidence);
  /// From samples of one of the workflow's cohorts, or of any.
  Assessment(std::vector<Sample> all_samples, const Layout& cohort_layout, const Settings& cohort_settings,
             const Evidence& all_evidence, std::optional<size_t> cohort_index = {});
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;

  const Job& job_of(const Sample& sample) const { return evidence.jobs[sample.source]; }
  const Job& job_of(int sample) const { return job_of(samples[sample]); }
  bool sound(int sample) const { return posterior.soundness[sample] > kPolicy.likely; }
  /// Whether it sent what the diagnosis's own runs do. A preflight's groups send other things.
  bool is_own_traffic(const Sample& sample) const {
    return job_of(sample).trial.cohort == cohort.value_or(0);
  }
  bool has_nvlink_peers(int node) const;
  /// At least once on each of its paths.
  bool has_passed(int node) const;
  /// How likely it is that its anomalous runs have a lasting cause that is not yet convicted.
  double doubt_about(const Case& one) const;
  /// The same for nodes that may share a group on `path`.
  int reach_of(int node, Path path) const {
    return path == Path::kNvlink ? layout.clique_of[node] : nodes[node].island;
  }
  /// The nodes of each island that have been cleared for its closing run.
  std::vector<Nodes> closing_groups() const;
  /// The nodes under a leaf, or in a clique.
  Nodes nodes_behind(const Part& part) const;
  /// Those of them that must yet run alone before that switch can be blamed: a rack of slow GPUs looks just
  /// like it. A few will do while they pass.
  Nodes wanted_alone(const Part& part) const;
  /// The latest run of all of `group` together, as the user would run it, or -1.
  int latest_run_of(const Nodes& group) const;

  /// Unset for all.
  std::optional<size_t> cohort;
  const Layout& layout;
  const Settings& settings;
  const Evidence& evidence;
  std::vector<Sample> samples;
  Posterior posterior;
  /// Likeliest first.
  std::vector<Case> cases;
  std::vector<NodeState> nodes;
  /// For each sample, the weight of the parts in it that are not convicted.
  std::vector<double> doubts;
};

}  // namespace muster::diagnosis
