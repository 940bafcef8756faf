#include "diagnosis/collectives/collisions.h"

#include <algorithm>

#include "base/statistics.h"

namespace muster::diagnosis {
namespace {

/// Two flows on one cable get half each, and three a third.
const double kGreatestCollision = std::log(3.3);

/// The runs across uplinks, as a histogram of their losses.
struct Crossings {
  static constexpr double kBinWidth = 0.02;

  void add(double loss, double weight, bool is_slow) {
    runs += weight;
    if (is_slow) losses[static_cast<int>(loss / kBinWidth)] += weight;
  }
  /// The runs for each unit of loss, near `loss`.
  double density(double loss, double width) const {
    double sum = 0;
    for (const auto& [bin, weight] : losses)
      sum += weight * normal_pdf((bin + 0.5) * kBinWidth - loss, width);
    return sum;
  }

  double runs = 0;
  std::map<int, double> losses;
};

/// A network that has been crossed only a few times may have hidden its collisions so far. So this many runs
/// are taken to have been just as slow: fewer for a great loss, which takes more flows on one cable.
double assumed_runs(double loss) {
  return std::clamp(kModel.collided_at_zero - kModel.collided_slope * loss, kModel.fewest_collided,
                    kModel.most_collided);
}

}  // namespace

std::vector<Collisions> learn_collisions(std::span<const Sample> samples, const Levels& levels,
                                         std::span<const double> unexplained, const Layout& layout,
                                         int small) {
  // Sound runs that are assumed, so that a fault on the only uplink can still be shown.
  constexpr double kRunsOfPrior = 4;
  constexpr double kGreatestRate = 0.45;
  const auto uplinks_of = [&](const Sample& sample) {
    std::set<int> uplinks;
    for (const Crossing& crossing : sample.crossings) {
      const SwitchSpan& over = layout.switches[crossing.over];
      // The uplink of a leaf with one node stands for that node.
      if (over.uplink >= 0 || over.nodes.size() == 1)
        uplinks.insert(over.uplink >= 0 ? over.uplink : crossing.over);
    }
    return uplinks;
  };
  const auto is_slow = [&](size_t i) {
    const double loss = levels.deviations[i].loss;
    return loss > layout.least_loss && loss > kModel.outlier * levels.noise && loss < kGreatestCollision;
  };

  // A run that the design holds back has neither been fast nor met its share of collisions.
  const auto is_unhindered = [&](size_t i) {
    return samples[i].figure && levels.deviations[i].headroom < layout.least_loss + 2 * levels.noise;
  };

  // A run across an uplink that has never been fast may well show a fault.
  std::set<int> have_been_fast;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (is_unhindered(i) && levels.deviations[i].loss < layout.least_loss + 2 * levels.noise)
      have_been_fast.merge(uplinks_of(samples[i]));
  }

  Crossings all;
  std::map<int, Crossings> by_uplink;
  for (size_t i = 0; i < samples.size(); ++i) {
    // A large group may hold any fault, and a run with no peers has too vague a loss to teach anything.
    if (samples[i].crossings.empty() || !is_unhindered(i) || samples[i].size() > small ||
        levels.deviations[i].spread > 3 * levels.noise)
      continue;
    if (!std::ranges::includes(have_been_fast, uplinks_of(samples[i]))) continue;
    const double weight = unexplained.empty() ? 1 : unexplained[i];
    all.add(levels.deviations[i].loss, weight, is_slow(i));
    for (const int uplink : uplinks_of(samples[i]))
      by_uplink[uplink].add(levels.deviations[i].loss, weight, is_slow(i));
  }

  std::vector<Collisions> densities(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].crossings.empty() || !samples[i].figure || !is_slow(i)) continue;
    const double loss = levels.deviations[i].loss;
    const double width = std::hypot(levels.deviations[i].spread, levels.noise);
    const double everywhere = all.density(loss, width);
    const auto without = [&](const Crossings& own) {
      const double seen = std::max(0.0, everywhere - own.density(loss, width));
      const double runs = all.runs - own.runs + kRunsOfPrior;
      // A large group has few peers, and its great loss is the only sign of a fault that needs its size.
      const double assumed = samples[i].size() > small && loss > kUsualCollision ? 0 : assumed_runs(loss);
      // A large group has more flows that may collide.
      const double flows = samples[i].size() > small ? 2 : 1;
      return Collisions{flows * std::min(seen / runs, kGreatestRate * normal_pdf(0, width)),
                        assumed * normal_pdf(0, width) / runs};
    };
    // The one at fault, if any is, is the one whose runs make up most of such losses. So are a bad pair's.
    const std::set<int> uplinks = uplinks_of(samples[i]);
    const auto likeliest = std::ranges::max_element(uplinks, {}, [&](int uplink) {
      return by_uplink[uplink].density(loss, width) / (by_uplink[uplink].runs + 1);
    });
    densities[i] = without(likeliest != uplinks.end() ? by_uplink[*likeliest] : Crossings());
  }
  return densities;
}

}  // namespace muster::diagnosis
