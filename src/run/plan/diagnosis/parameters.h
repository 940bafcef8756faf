#pragma once

namespace muster::diagnosis {

/// The tuned numbers of a diagnosis by collectives. Losses are natural logarithms of a ratio of speeds.
/// Unless a line names a source, its number is an estimate that bench/diagnosis and bench/verdicts check.
inline constexpr struct Parameters {
  // Healthy levels. nccl-tests' published tables lose a few percent with each tier and doubling of the size.
  double loss_per_tier = 0.03, loss_per_doubling = 0.01;
  /// Standard deviations of the prior: for small groups, slope and bends over size, tiers, pairs and shapes.
  double small_sd = 0.35, slope_sd = 0.012, bend_sd = 0.025, tier_sd = 0.05;
  double pair_sd = 0.06, pair_tier_sd = 0.02, shape_sd = 0.005;
  /// Deviations beyond which a figure is no longer noise, and the least loss that retests can resolve.
  double outlier = 2.5, resolvable = 2.3;
  /// The spread of a run that sets its own level, in deviations.
  double own_level_spread = 1.5;

  // One run's figure.
  /// Half of all losses are greater. A gain is rarer than a loss by these factors, for levels and hiccups.
  double median_loss = 0.5, gain_in_levels = 0.01, gain_in_hiccups = 0.1;
  /// The share of sound runs with twice the noise, and of faulty runs whose loss varies widely, and how
  /// widely.
  double heavy_tail = 0.02, wide_share = 0.1, wide_sd = 0.22;
  /// A fault's loss varies by `narrow_sd` and a share of itself, which is greater from `severe_loss` on.
  double narrow_sd = 0.008, mild_sd = 0.04, severe_sd = 0.08, severe_loss = 1.5;
  /// Steps of the grid of losses: in deviations, or `grid_step` and a share of the loss if that is more.
  double grid_deviations = 1.2, grid_step = 0.02, mild_step = 0.06, severe_step = 0.15;
  double most_timeouts = 0.8;
  /// Likelihood ratios from which a run suggests an effect, is explained by it, or contradicts it.
  double suggests = 1.2, explains = 1.5, contradicts = 1e-3;
  /// Runs assumed to have collided on a network that has been crossed only a few times, by their loss.
  double collided_at_zero = 2.5, collided_slope = 3, fewest_collided = 0.25, most_collided = 1.5;

  // Faults before any run.
  /// Of a node's faults and of the set-up's: on every path, through NICs; and the rest, each.
  double node_everywhere = 0.45, node_nics = 0.4, setup_everywhere = 0.4, setup_nics = 0.3, one_path = 0.15;
  double slows = 0.6, stops = 0.3, corrupts = 0.1;
  double intermittent = 0.12, intermittent_if_thorough = 0.35;
  double setup_odds = 0.05, pair_odds = 0.04;
  /// The share of faults that need more than one node or flow to show, and that need more than two nodes.
  double node_stress = 0.17, node_size_stress = 0.15, uplink_stress = 0.5, setup_stress = 0.7;
  /// The least share of its speed that the design leaves to a few pairs between two leaves.
  double least_by_design = 0.6;
  /// Hypotheses below these odds are not weighed; in a huge cluster, nor those below this share of the best.
  double least_odds = 3e-5, least_of_best = 1e-3;

  // Policy: probabilities from which something is acted on.
  double unexplained = 0.01, notable = 0.05, plausible = 0.1, worth_pairing = 0.2, substantial = 0.3;
  double likely = 0.5, clear = 0.6, probable = 0.9, all_but_sure = 0.95, design = 0.98, sure = 0.99;
  double highest_confidence = 0.9999;
  /// What an intermittent fault counts for: usually, and when thorough if it shows seldom or often.
  double flaky_weight = 0.04, seldom_weight = 0.08, often_weight = 0.3;
  /// The suspicion that the closing run may be left to settle, and that after one has failed.
  double closing_risk = 0.3, closing_risk_again = 0.2;
  /// Rails whose losses differ by less may be swapped. Full uplinks that keep less are worth a warning.
  double like_rails = 0.1, oversubscribed = 0.8;

  // Choosing runs. Costs of a crossing: further tiers, an unproven node, other flows, a repeat and all
  // repeats.
  double far_cost = 1.2, unproven_cost = 0.2, flow_cost = 0.3, repeat_cost = 0.5, most_repeat_cost = 1.5;
  /// In bits: the worth of a failure, or of knowing the size that it needs; the bonus of the size that
  /// failed.
  double side_worth = 0.4, same_size_bonus = 1.1;
} kTuned;

}  // namespace muster::diagnosis
