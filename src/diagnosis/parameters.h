#pragma once

#include <array>

namespace muster::diagnosis {

/// What is assumed of a cohort's figures until its own runs say otherwise.
struct NoisePriors {
  /// The standard deviation from run to run: the first guess, and the bounds on what is learnt.
  double noise = 0;
  double least_noise = 0;
  double most_noise = 0;
  /// Scales how far the healthy figures of different shapes may lie apart.
  double shape_spread = 1;
  /// The share of runs that are slow for no lasting reason.
  double slow_hiccups = 0;
  /// How many runs the whole diagnosis counts for, when judging how troubled one round was.
  double round_inertia = 0;
};

/// Every number that the inference assumes; docs/model.md has the equations. A loss of speed is the natural
/// logarithm of a ratio, so 0.02 is about 2%. Unless a comment names a source, a number is an estimate, and
/// bench/diagnosis and bench/cables check the probabilities that result.
inline constexpr struct Parameters {
  /// Half of all losses of speed are greater, of faults and hiccups alike.
  double median_loss = 0.5;
  /// Probabilities from which a sample or a fault counts when the rates and levels are learnt.
  double notable = 0.05, likely = 0.5, design = 0.98;

  // Collectives: healthy levels.
  /// A sound H100's figures vary by under 2% (docs/speed.md). CPUs are shared with whatever else the host
  /// does, as in the Slurm lab beside a compiler.
  NoisePriors on_gpus = {0.02, 0.01, 0.1, 1, 0.005, 30}, on_cpus = {0.08, 0.025, 0.5, 5, 0.08, 3};
  /// nccl-tests' published tables lose a few percent with each tier and doubling of the size.
  double loss_per_tier = 0.03, loss_per_doubling = 0.01;
  /// Standard deviations of the prior: for small groups, slope and bends over size, tiers, pairs and shapes.
  double small_sd = 0.35, slope_sd = 0.012, bend_sd = 0.025, tier_sd = 0.05;
  double pair_sd = 0.06, pair_tier_sd = 0.02, shape_sd = 0.005;
  /// Of what an oversubscription of 4:1 would cost a run, the share that the design does, and its deviation.
  double load_share = 0.5, load_share_sd = 0.45;
  /// How far one load's level lies from that: a constant, and a share of the same cost.
  double load_sd = 0.1, load_bend_sd = 0.25;
  /// From all to all, a small group keeps much of its data within its nodes, and each node that lies beyond
  /// an uplink adds to its traffic.
  double all_to_all_small_sd = 1.5, all_to_all_spread = 0.2;
  /// A node at the edge of an unknown rack may always meet its neighbours across a few switches.
  double loss_of_hidden_tiers = 0.11;
  /// Deviations beyond which a figure is no longer noise, and the least loss that retests can resolve.
  double outlier = 2.5, resolvable = 2.3;
  /// The spread of a run that sets its own level, in deviations.
  double own_level_spread = 1.5;

  // Collectives: one run.
  /// A gain is rarer than a loss by these factors, for levels and hiccups.
  double gain_in_levels = 0.01, gain_in_hiccups = 0.1;
  /// The shares of runs that stop, and that get wrong data, with no fault behind it.
  double stop_hiccups = 0.005, wrong_data_hiccups = 1e-6;
  /// The share of sound runs with twice the noise, and of faulty runs whose loss varies widely, and how
  /// widely.
  double heavy_tail = 0.02, wide_share = 0.1, wide_sd = 0.22;
  /// A fault's loss varies by `narrow_sd` and a share of itself, which is greater from `severe_loss` on.
  double narrow_sd = 0.008, mild_sd = 0.04, severe_sd = 0.08, severe_loss = 1.5;
  /// Steps of the grid of losses: in deviations, or `grid_step` and a share of the loss if that is more.
  double grid_deviations = 1.2, grid_step = 0.02, mild_step = 0.06, severe_step = 0.15, greatest_loss = 6;
  double most_timeouts = 0.8;
  /// Likelihood ratios from which a run suggests an effect, is explained by it, or contradicts it. Nothing is
  /// ruled out by one run, whatever the model says.
  double suggests = 1.2, explains = 1.5, contradicts = 1e-3, ruled_out = 1e-7;
  /// Runs assumed to have collided on a network that has been crossed only a few times, by their loss.
  double collided_at_zero = 2.5, collided_slope = 3, fewest_collided = 0.25, most_collided = 1.5;

  // Collectives: faults before any run.
  /// One fault is expected among a kind's parts and this many more: of nodes, uplinks and the others.
  double prior_nodes = 100, prior_uplinks = 50, prior_switches = 300;
  /// In the InfiniteHBD trace, a server fails this much more often in the 30 days after a fault.
  double relapse = 8;
  /// Of a node's faults and of the set-up's: on every path, through NICs; and the rest, each.
  double node_everywhere = 0.45, node_nics = 0.4, setup_everywhere = 0.4, setup_nics = 0.3, one_path = 0.15;
  double slows = 0.6, stops = 0.3, corrupts = 0.1;
  /// Of the faults that slow an uplink, those that cost more under more load.
  double lost_capacity = 0.5;
  double intermittent = 0.12, intermittent_if_thorough = 0.35;
  /// The chances that such a fault shows in a run, and the share of those that show often.
  double often = 0.55, seldom = 0.2, often_share = 0.65;
  double setup_odds = 0.05, congestion_odds = 1, pair_odds = 0.04;
  /// The share of faults that need more than one node or flow to show, and that need more than two nodes.
  double node_stress = 0.17, node_size_stress = 0.15, uplink_stress = 0.5, setup_stress = 0.7;
  /// The least share of its speed that the design leaves to a few pairs between two leaves.
  double least_by_design = 0.6;
  /// Hypotheses below these odds are not weighed; in a huge cluster, nor those below this share of the best.
  double least_odds = 3e-5, least_of_best = 1e-3;

  // Cables: defects before any flow.
  /// One fault is expected among the links and this many more, and a few among a quarter of a million.
  double prior_links = 100, least_prior = 1e-5;
  /// Against one direction of a cable: both of them, and a switch.
  double cable_weight = 0.5, switch_weight = 0.2;
  /// The sizes of a defect, on grids that are even in the logarithm. RoCE's go-back-N suffers from
  /// losses of a few in a thousand (Guo et al., SIGCOMM 2016), so the grid starts there.
  std::array<double, 9> losses = {0.001, 0.003, 0.008, 0.02, 0.05, 0.12, 0.3, 0.65, 1};
  std::array<double, 8> capacities = {0.82, 0.72, 0.6, 0.48, 0.35, 0.22, 0.1, 0.03};
  /// The places in `losses` of those that come and go, and the share of flows in which they show.
  std::array<int, 4> intermittent_losses = {3, 5, 7, 8};
  double intermittent_chance = 0.3;
  /// The shares of the kinds of defect.
  double steady_share = 0.35, under_load_share = 0.2, intermittent_share = 0.1, capacity_share = 0.25;
  double silent_share = 0.1;

  // Cables: one flow or counter.
  /// The shape of the beta distribution around a grid's loss: wide enough to reach halfway to its neighbours.
  double loss_shape = 4;
  /// The same for a capacity, as a standard deviation of the logarithm, and its growth with the loss.
  double capacity_spread = 0.04, capacity_spread_growth = 0.12;
  /// The least that sound paths lose, and that their rates vary by. The fabric lab's vary by under 1%.
  double least_background = 1e-5, least_rate_noise = 0.025;
  /// Bounds on the share of flows that are bad for no lasting reason, which is learnt.
  double least_hiccups = 0.005, most_hiccups = 0.3;
  /// How much hiccups lose is learnt too. At first, this many are taken to have had each of `losses`.
  double prior_hiccups = 20;
  /// The share of sound ports that count any error in a run, each further one being half as likely. With
  /// that, some 20 convict, which is twice the threshold that ibqueryerrors suggests. A bad port's count is
  /// even in the logarithm.
  double ports_with_errors = 0.01, greatest_count = 65535;
  /// The share of sound neighbours whose RDMA sends again in a run, and how many runs that guess counts for.
  double pairs_with_retransmits = 0.01, prior_pairs = 5;
  /// The likelihood ratio of what leaves no doubt, such as a link that went down, and from which a flow is
  /// anomalous.
  double certain = 1e9, anomalous = 3;
} kModel;

/// Losses of speed have a long tail.
inline double share_of_losses_above(double loss) { return kModel.median_loss / (kModel.median_loss + loss); }
inline double loss_density(double loss) { return share_of_losses_above(loss) / (kModel.median_loss + loss); }

}  // namespace muster::diagnosis
