#pragma once

#include <set>
#include <string>

#include "run/plan/workflow_spec.h"

namespace muster::diagnosis {

/// What is assumed of a cohort's figures until its own runs say otherwise. Differences between figures are
/// natural logarithms of their ratio throughout, so 0.02 is about 2%.
struct NoisePriors {
  /// The standard deviation from run to run: the first guess, and the bounds on what is learnt.
  double noise = 0.02;
  double least_noise = 0.01;
  double most_noise = 0.1;
  /// Scales how far the healthy figures of different shapes may lie apart.
  double shape_spread = 1;
  /// The share of runs that are slow for no lasting reason.
  double slow_hiccups = 0.005;
  /// How many runs the whole diagnosis counts for, when judging how troubled one round was.
  double round_inertia = 30;
  /// The smallest loss that the inference looks for.
  double least_loss = 0;
  /// How far the figure of a large group across uplinks varies with how its nodes lie.
  double layout_spread = 0;
};

/// A cohort's options.
struct Settings {
  /// `always_thorough` wins over the option.
  Settings(const WorkflowSpec& workflow, const Cohort& subject, bool always_thorough = false);

  /// The doubt that may be left, for a finding and for all findings together.
  double doubt() const { return 1 - confidence; }

  /// It must outlive these.
  const Cohort& cohort;
  /// It runs behind the user's own groups, and is about them. Otherwise it chooses all groups itself.
  bool follows_up;
  /// The share of its speed that a sound group may lose.
  double tolerance;
  /// The user has said what speed will do.
  bool has_threshold;
  double confidence;
  int max_rounds;
  bool thorough;
  bool saturate;
  /// Nodes may run alone.
  bool singles;
  /// The size of the smallest group that uses a link.
  int small;
  /// NVLink between nodes is in use, and so is tested apart from the network.
  bool nvlink;
  bool on_gpus;
  bool all_to_all;
  /// The passes on each path that clear a node.
  int passes;
  std::string topology_key;
  std::set<std::string> past_convictions;
  /// The switches whose uplinks are known to hold a faulty cable. No group crosses them.
  std::set<std::string> faulty_uplinks;
  /// Flows have filled every cable, so the network needs no screening but the closing run.
  bool cables_proven = false;
  NoisePriors priors;
};

}  // namespace muster::diagnosis
