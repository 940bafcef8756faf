// The healthy levels of a cohort's shapes are jointly normal, and are updated one shape at a time.

#include "diagnosis/collectives/levels.h"

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "base/statistics.h"

namespace muster::diagnosis {
namespace {

/// How far below the top the figures lie that set a first level.
constexpr double kDeviationsInCluster = 3;

double squared(double value) { return value * value; }

/// The prior: a path's level is unknown, and size and tiers usually move it by a few percent.
double prior_level(const Shape& shape) {
  return -kModel.loss_per_tier * shape.tiers - kModel.loss_per_doubling * std::log2(shape.size) -
         kModel.load_share * shape.overload();
}

double prior_covariance(const Shape& a, const Shape& b, double scale) {
  if (a.family() != b.family()) return 0;
  const double doublings_a = std::log2(a.size);
  const double doublings_b = std::log2(b.size);
  double near = squared(a.all_to_all ? kModel.all_to_all_small_sd : kModel.small_sd) / (a.size * b.size) +
                squared(kModel.slope_sd) * doublings_a * doublings_b +
                squared(kModel.bend_sd) * std::min(doublings_a, doublings_b) +
                squared(kModel.tier_sd) * std::min(a.tiers, b.tiers);
  // Collective libraries treat two nodes as a case of its own.
  if (a.size == 2 && b.size == 2 && a.ring == b.ring)
    near += squared(kModel.pair_sd) + (a.tiers == b.tiers ? squared(kModel.pair_tier_sd) : 0);
  if (a == b) near += squared(kModel.shape_sd);
  double by_load = squared(kModel.load_share_sd) * a.overload() * b.overload();
  if (a.loaded() && a.loads == b.loads)
    by_load += squared(kModel.load_sd + kModel.load_bend_sd * a.overload());
  return squared(10) + near * squared(scale) + by_load;
}

struct Peers {
  Shape shape;
  /// Fastest first.
  std::vector<int> samples;
  /// A figure near the top, short of any outlier.
  double fast = 0;
  /// The entry, with no samples, for the same shape on uplinks that cost it nothing. 0 if that is itself.
  size_t unhindered = 0;
  /// The entries that differ from it only by more load.
  std::vector<size_t> heavier;
};

class LevelFit {
 public:
  LevelFit(std::span<const Sample> samples, const std::set<Shape>& by_design, const NoisePriors& priors)
      : samples_(samples), by_design_(by_design), priors_(priors), weights_(samples.size()) {
    std::map<Shape, std::vector<int>> by_shape;
    for (int i = 0; i < std::ssize(samples); ++i) {
      if (samples[i].figure) by_shape[samples[i].shape].push_back(i);
    }
    for (auto& [shape, members] : by_shape) {
      std::ranges::stable_sort(members, std::greater(), [&](int i) { return figure(i); });
      // One group that ran often must not outvote the others.
      std::set<std::pair<int, int>> groups;
      std::vector<double> speeds;
      for (const int i : members) {
        if (groups.emplace(samples[i].nodes.front(), samples[i].nodes.back()).second)
          speeds.push_back(std::exp(figure(i)));
      }
      const double tolerance = 1 - std::exp(-kDeviationsInCluster * priors.noise);
      const double fast = std::log(median_of(best_cluster(std::move(speeds), tolerance, std::divides())));
      peers_.push_back({shape, std::move(members), fast});
    }
    // The shapes that are surely fastest come first, so that the others are held against them.
    std::ranges::stable_sort(peers_, std::greater(), [&](const Peers& peers) {
      const double doubt = 3 * priors.noise / std::sqrt(peers.samples.size());
      return std::pair(peers.shape.path != Path::kMixed, peers.fast - prior_level(peers.shape) - doubt);
    });
    add_unhindered();
    for (const Peers& a : peers_) {
      std::vector<double>& row = prior_.emplace_back();
      for (const Peers& b : peers_) row.push_back(prior_covariance(a.shape, b.shape, priors.shape_spread));
    }
  }

  /// From a wide start, many faults of many sizes can pass for noise; from a narrow one, noise can pass for
  /// faults. So both are tried.
  void fit(std::span<const double> soundness) {
    constexpr double kLeadNeeded = 4;
    const double wide = rough_noise();
    if (soundness.empty() && wide > priors_.noise) {
      fit_from(wide, soundness);
      const double to_beat = fitness() + kLeadNeeded;
      fit_from(priors_.noise, soundness);
      if (fitness() > to_beat) return;
    }
    fit_from(wide, soundness);
  }

  Levels levels() const {
    Levels levels{std::vector<Deviation>(samples_.size()), noise_};
    for (size_t c = 0; c < peers_.size(); ++c) {
      for (const int i : peers_[c].samples) levels.deviations[i] = deviation_of(c, i);
    }
    return levels;
  }

 private:
  /// As the run's better GPUs or rails have it.
  double figure(int sample) const { return *samples_[sample].figure + samples_[sample].own_loss; }

  void add_unhindered() {
    std::map<Shape, size_t> added;
    for (size_t c = 0, measured = peers_.size(); c < measured; ++c) {
      Shape shape = peers_[c].shape;
      for (size_t other = 0; other < measured; ++other) {
        if (peers_[other].shape.is_heavier_than(shape)) peers_[c].heavier.push_back(other);
      }
      if (!shape.loaded() && (shape.tiers == 0 || !by_design_.contains(shape))) continue;
      shape.loads = {};
      const auto [entry, is_new] = added.try_emplace(shape, peers_.size());
      if (is_new) peers_.push_back({shape});
      peers_[c].unhindered = entry->second;
    }
  }

  /// Less load never slows a group. So where its own shape leaves the level open, a heavier one bounds it.
  Deviation deviation_of(size_t c, int sample) const {
    const auto stands_out = [](const Deviation& one) { return one.loss > kModel.outlier * one.spread; };
    Deviation deviation = deviation_from(c, sample, weights_[sample]);
    for (const size_t heavier : peers_[c].heavier) {
      if (stands_out(deviation)) break;
      if (const Deviation bound = deviation_from(heavier, sample, 0); stands_out(bound)) deviation = bound;
    }
    return deviation;
  }

  /// The sample, which has that `weight` in the level, is left out of it.
  Deviation deviation_from(size_t c, int sample, double weight) const {
    const double own = weight / squared(noise_);
    const double variance = covariance_[c][c];
    const double others = std::max(1 / variance - own, 1e-3);
    const double loss = (means_[c] - figure(sample)) * (own + others) / others;
    // If it alone sets the level that slower peers are held against, it is sound by definition.
    const bool sets_level = others < 1 && own > 1 && peers_[c].samples.size() > 1;
    Deviation deviation = sets_level ? Deviation{0, kModel.own_level_spread * noise_}
                                     : Deviation{loss, std::sqrt(squared(noise_) + 1 / others)};
    if (const size_t u = peers_[c].unhindered; u != 0) {
      const double slope = covariance_[u][c] / variance;
      const double level = figure(sample) + deviation.loss;
      const double doubt = sets_level ? variance : 1 / others;
      const double apart = std::max(0.0, covariance_[u][u] - squared(slope) * variance);
      deviation.headroom = std::max(0.0, means_[u] + slope * (level - means_[c]) - level);
      deviation.headroom_spread = std::sqrt(squared(noise_) + apart + squared(1 - slope) * doubt);
      deviation.depth_spread = std::sqrt(squared(noise_) + apart + squared(slope) * doubt);
    }
    return deviation;
  }

  void fit_from(double noise, std::span<const double> soundness) {
    noise_ = noise;
    for (int pass = 0; pass < 5; ++pass) {
      covariance_ = prior_;
      means_.clear();
      for (const Peers& peers : peers_) means_.push_back(prior_level(peers.shape));
      for (size_t c = 0; c < peers_.size() && !peers_[c].samples.empty(); ++c) {
        if (by_design_.contains(peers_[c].shape) || outruns_the_network(c)) covariance_[c][c] += 1;
        if (soundness.empty()) {
          weigh_fastest_cluster(c);
        } else {
          for (const int i : peers_[c].samples) weights_[i] = soundness[i];
        }
        update(c);
      }
      if (pass < 4) learn_noise();
    }
  }

  /// The logarithm of the likelihood of all figures, as a mixture of sound runs and others.
  double fitness() const {
    const double sound =
        (std::reduce(weights_.begin(), weights_.end()) + 1) / (static_cast<double>(weights_.size()) + 2);
    const Levels fitted = levels();
    double sum = 0;
    for (const Deviation& one : fitted.deviations) {
      const double other = loss_density(std::abs(one.loss)) * (one.loss > 0 ? 1 : kModel.gain_in_levels);
      if (one.spread < 1) sum += std::log(sound * normal_pdf(one.loss, one.spread) + (1 - sound) * other);
    }
    return sum;
  }

  /// NVLink inside the cliques may make a group any amount faster than the network alone, but not slower.
  bool outruns_the_network(size_t c) const {
    return peers_[c].shape.path == Path::kMixed && figure(peers_[c].samples[0]) > means_[c];
  }

  /// From the lower quartile of the differences between peers, which many faults only inflate.
  double rough_noise() const {
    constexpr double kQuartileOfDifferences = 0.45;
    std::vector<double> differences;
    double count = 0;
    for (const auto& [shape, members, fast, unhindered, heavier] : peers_) {
      if (members.empty()) break;
      const size_t step = members.size() / 100 + 1;
      for (size_t i = 0; i < members.size(); i += step) {
        for (size_t j = 0; j < i; j += step) differences.push_back(figure(members[j]) - figure(members[i]));
      }
      count += static_cast<double>(members.size() - 1);
    }
    if (differences.empty()) return priors_.noise;
    const auto quartile = differences.begin() + std::ssize(differences) / 4;
    std::ranges::nth_element(differences, quartile);
    return with_prior(squared(*quartile / kQuartileOfDifferences) * count, count);
  }

  double with_prior(double squares, double count) const {
    constexpr double kPriorRuns = 3;
    const double noise = std::sqrt((squares + kPriorRuns * squared(priors_.noise)) / (count + kPriorRuns));
    return std::clamp(noise, priors_.least_noise, priors_.most_noise);
  }

  void weigh_fastest_cluster(size_t c) {
    // Densities of runs that are not sound, below and above the level.
    constexpr double kSlow = 0.3;
    constexpr double kFast = 0.003;
    const std::vector<int>& members = peers_[c].samples;
    const auto least_of = [&](size_t one) {
      return means_[one] - kModel.outlier * std::sqrt(covariance_[one][one] + squared(noise_));
    };
    double plausible = least_of(c);
    for (const size_t heavier : peers_[c].heavier) plausible = std::max(plausible, least_of(heavier));
    double level = peers_[c].fast;
    if (level < plausible) level = figure(members[0]);
    for (const int i : members) weights_[i] = 0;
    for (int step = 0; step < 4 && figure(members[0]) >= plausible; ++step) {
      double sum = 0;
      double total = 0;
      for (const int i : members) {
        const double sound = normal_pdf(figure(i) - level, noise_);
        weights_[i] = sound / (sound + (figure(i) < level ? kSlow : kFast));
        sum += weights_[i] * figure(i);
        total += weights_[i];
      }
      level = sum / total;
    }
  }

  void update(size_t c) {
    double sum = 0;
    double total = 0;
    for (const int i : peers_[c].samples) {
      sum += weights_[i] * figure(i);
      total += weights_[i];
    }
    if (total < 1e-9) return;
    const std::vector<double> column = covariance_[c];
    const double variance = column[c] + squared(noise_) / total;
    const double surprise = sum / total - means_[c];
    for (size_t a = 0; a < column.size(); ++a) {
      means_[a] += column[a] / variance * surprise;
      for (size_t b = 0; b < column.size(); ++b) covariance_[a][b] -= column[a] * column[b] / variance;
    }
  }

  /// Leaves out what lies far below its level, or mild faults that are not yet found would hide themselves.
  void learn_noise() {
    constexpr double kVarianceWithinCut = 0.956;
    double squares = 0;
    double count = 0;
    for (size_t c = 0; c < peers_.size(); ++c) {
      for (const int i : peers_[c].samples) {
        if (means_[c] - figure(i) > kModel.outlier * noise_) continue;
        squares += weights_[i] * squared(figure(i) - means_[c]) / kVarianceWithinCut;
        // A sample that fixes its own level says nothing of the noise.
        count += weights_[i] * std::max(0.0, 1 - weights_[i] * covariance_[c][c] / squared(noise_));
      }
    }
    noise_ = with_prior(squares, count);
  }

  std::span<const Sample> samples_;
  const std::set<Shape>& by_design_;
  const NoisePriors& priors_;
  std::vector<Peers> peers_;
  std::vector<double> weights_;
  double noise_ = 0;
  std::vector<double> means_;
  std::vector<std::vector<double>> prior_;
  std::vector<std::vector<double>> covariance_;
};

/// What its shape leaves open about a run.
void allow_for_circumstances(const Sample& sample, const Layout& layout, double noise, Deviation& deviation) {
  const auto widen = [&](double more) {
    deviation.spread = std::hypot(deviation.spread, more);
    if (deviation.depth_spread > 0) deviation.depth_spread = std::hypot(deviation.depth_spread, more);
  };
  if (!sample.figure) return;
  if (sample.shape.all_to_all && sample.size() > 2 && !sample.crossings.empty())
    widen(kModel.all_to_all_spread);
  // Where switches are unknown, a group may climb more tiers than its peers, the likelier the wider it lies.
  if (layout.unplaced.holds(sample.nodes[0]) && (only(sample.shape.path) & kThroughNics) != 0)
    widen(kModel.tier_sd * std::min(1.0, (sample.nodes.back() - sample.nodes[0]) / 6.0));
  // Its own GPUs or rails are the nearest peers.
  if (sample.own_loss > 0 && deviation.loss < kModel.outlier * deviation.spread) {
    deviation = {sample.own_loss, std::numbers::sqrt2 * noise};
  } else {
    deviation.loss += sample.own_loss;
  }
  const double speed = std::exp(*sample.figure);
  if (speed * std::exp(deviation.loss) >= sample.brief_above && speed >= sample.excused) deviation.loss = 0;
}

}  // namespace

Levels fit_levels(std::span<const Sample> samples, std::span<const double> soundness,
                  const std::set<Shape>& by_design, const Layout& layout, const NoisePriors& priors) {
  LevelFit fit(samples, by_design, priors);
  fit.fit(soundness);
  Levels levels = fit.levels();
  for (size_t i = 0; i < samples.size(); ++i)
    allow_for_circumstances(samples[i], layout, levels.noise, levels.deviations[i]);
  return levels;
}

}  // namespace muster::diagnosis
