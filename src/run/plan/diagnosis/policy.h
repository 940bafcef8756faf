#pragma once

namespace muster::diagnosis {

/// The numbers by which beliefs are acted on, and the next runs are chosen. They are estimates, which
/// bench/diagnosis and bench/verdicts check.
inline constexpr struct Policy {
  // Probabilities from which something is done.
  double unexplained = 0.01, notable = 0.05, plausible = 0.1, worth_pairing = 0.2, substantial = 0.3;
  double likely = 0.5, clear = 0.6, probable = 0.9, all_but_sure = 0.95, sure = 0.99;
  double highest_confidence = 0.9999;
  /// What an intermittent fault counts for: usually, and when thorough if it shows seldom or often.
  double flaky_weight = 0.04, seldom_weight = 0.08, often_weight = 0.3;
  /// The suspicion that the closing run may be left to settle, and that after one has failed.
  double closing_risk = 0.3, closing_risk_again = 0.2;
  /// Rails whose losses differ by less may be swapped. Full uplinks that keep less are worth a warning.
  double like_rails = 0.1, oversubscribed = 0.8;

  /// Costs of a crossing: further tiers, an unproven node, other flows, a repeat and all repeats.
  double far_cost = 1.2, unproven_cost = 0.2, flow_cost = 0.3, repeat_cost = 0.5, most_repeat_cost = 1.5;
  /// In bits: the worth of a failure, or of knowing the size that it needs; the bonus of the size that
  /// failed.
  double side_worth = 0.4, same_size_bonus = 1.1;
} kPolicy;

}  // namespace muster::diagnosis
