#pragma once

#include <array>

namespace muster::diagnosis {

/// Every number that the inference over cables assumes. docs/cable-model.md has the equations. "Estimate"
/// marks a number that nothing was measured for; bench/cables checks the probabilities that result.
struct CableModel {
  /// One fault is expected among the parts and this many more. Estimate.
  double prior_parts = 100;
  /// The least prior of one link. Estimate: a few bad cables among a quarter of a million.
  double least_prior = 1e-5;
  /// A switch against a link, and a link whose other direction is at fault. Estimates.
  double switch_weight = 0.2;
  double twin_prior = 0.3;

  /// The sizes of a defect, on grids that are even in the logarithm. RoCE's go-back-N suffers from
  /// losses of a few in a thousand (Guo et al., SIGCOMM 2016), so the grid starts there.
  std::array<double, 9> losses = {0.001, 0.003, 0.008, 0.02, 0.05, 0.12, 0.3, 0.65, 1};
  std::array<double, 4> intermittent_losses = {0.02, 0.12, 0.65, 1};
  std::array<double, 8> capacities = {0.82, 0.72, 0.6, 0.48, 0.35, 0.22, 0.1, 0.03};
  /// The shares of the kinds of defect. Estimates.
  double steady_share = 0.35;
  double under_load_share = 0.2;
  double intermittent_share = 0.1;
  double capacity_share = 0.25;
  double silent_share = 0.1;
  /// The share of samples in which an intermittent defect shows. Estimate.
  double intermittent_chance = 0.3;

  /// The shape of the beta distribution around a grid's loss: wide enough to reach halfway to its neighbours.
  double loss_shape = 4;
  /// The same for a capacity, as a standard deviation of the logarithm, and its growth with the loss.
  double capacity_spread = 0.04;
  double capacity_spread_growth = 0.12;
  /// The least that sound paths lose, and that their rates vary by. The fabric lab's vary by under 1%.
  double least_background = 1e-5;
  double least_rate_noise = 0.025;
  /// Bounds on the share of samples that are bad for no lasting reason, which is learnt. Estimates.
  double least_hiccups = 0.005;
  double most_hiccups = 0.3;
  /// How much hiccups lose is learnt too. At first, this many are taken to have had each of `losses`.
  /// Estimate.
  double prior_hiccups = 20;
  /// Half of the slow hiccups lose more than this, as a logarithm. Estimate.
  double median_hiccup = 0.5;

  /// The share of sound ports that count any error in a run, each further one being half as likely. With
  /// that, some 20 convict, which is twice the threshold that ibqueryerrors suggests. A bad port's count is
  /// even in the logarithm.
  double ports_with_errors = 0.01;
  double greatest_count = 65535;
  /// The likelihood ratio of what leaves no doubt, such as a link that went down.
  double certain = 1e9;

  /// The likelihood ratio from which a sample is anomalous.
  double anomalous = 3;
};

inline constexpr CableModel kCableModel;

}  // namespace muster::diagnosis
