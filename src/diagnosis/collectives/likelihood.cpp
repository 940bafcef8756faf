#include "diagnosis/collectives/likelihood.h"

#include <cmath>
#include <map>

#include "base/statistics.h"

namespace muster::diagnosis {
namespace {

constexpr auto kRuledOut = static_cast<float>(kModel.ruled_out);

/// Two deviations together. std::hypot takes several times as long, over ranges that never occur here.
double combined(double a, double b) { return std::sqrt(a * a + b * b); }

/// The density of a run's figure if a fault with that loss sets its pace.
double density_under(double loss, const Deviation& run) {
  double distance = run.loss - loss;
  double spread = run.spread;
  double doubt = 0;
  if (run.headroom_spread > 0) {
    // The doubt about the design is the same for many runs and must not add up, so all losses within it count
    // alike.
    constexpr double kDeviations = 2;
    const double depth = run.loss + run.headroom;
    const double least =
        std::max(run.loss - kDeviations * run.spread, depth - kDeviations * run.depth_spread);
    distance = std::max({0.0, least - loss, loss - depth - kDeviations * run.depth_spread});
    spread = std::min(run.spread, run.depth_spread);
    doubt = run.depth_spread;
  }
  const auto density = [&](double variation) {
    const double own = combined(spread, variation);
    return normal_pdf(distance, own) * (doubt > 0 ? own / combined(own, doubt) : 1);
  };
  // A fault's loss varies somewhat from run to run, and at times a good deal from shape to shape.
  return std::lerp(
      density(kModel.narrow_sd + (loss < kModel.severe_loss ? kModel.mild_sd : kModel.severe_sd) * loss),
      density(kModel.wide_sd * loss), kModel.wide_share);
}

}  // namespace

Likelihood::Likelihood(std::span<const Sample> samples, const Levels& levels,
                       std::span<const Hiccups> hiccups, double least_loss)
    : losses_{0}, shares_{0} {
  // A loss within the noise could not be shown in any reasonable number of rounds.
  const double least = std::max(least_loss, kModel.resolvable * levels.noise);
  for (double low = least; low < kModel.greatest_loss;) {
    const double high =
        low +
        std::max(kModel.grid_deviations * levels.noise,
                 kModel.grid_step + (low < kModel.severe_loss ? kModel.mild_step : kModel.severe_step) * low);
    losses_.push_back((low + high) / 2);
    shares_.push_back((share_of_losses_above(low) - share_of_losses_above(high)) /
                      share_of_losses_above(least));
    low = high;
  }

  // A threshold that sound groups of a shape miss too says nothing against any one of them.
  const auto looks_sound = [&](size_t i) {
    return samples[i].figure && levels.deviations[i].loss < 3 * levels.deviations[i].spread;
  };
  std::map<Shape, std::pair<double, double>> misses;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (!looks_sound(i)) continue;
    misses[samples[i].shape].first += samples[i].missed ? 1 : 0;
    misses[samples[i].shape].second += 1;
  }

  table_.assign(samples.size() * width(), 1);
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const std::span<float> row(&table_[i * width()], width());
    if (sample.ending == Ending::kStopped) {
      row[stop()] = static_cast<float>(1 / hiccups[i].stop);
      // A slow part can keep a run from ending in time, the sooner the slower it is.
      for (Effect effect = 1; slows(effect) && sample.timed_out; ++effect)
        row[effect] = std::max(
            1.0F, row[stop()] * static_cast<float>(std::min(kModel.most_timeouts, losses_[effect] / 2)));
      readings_.push_back({{stop()}, 1});
      continue;
    }
    row[stop()] = kRuledOut;
    if (sample.ending == Ending::kWrongData) {
      row[wrong_data()] = static_cast<float>(1 / kModel.wrong_data_hiccups);
      readings_.push_back({{wrong_data()}, 1});
      continue;
    }
    row[wrong_data()] = kRuledOut;
    const auto [missed, peers] = misses[sample.shape];
    const double usual = sample.missed && looks_sound(i) ? (missed - 0.5) / (peers - 0.5) : 1;
    readings_.push_back(sample.figure ? read_figure(levels.deviations[i], hiccups[i], usual, row)
                                      : Reading());
  }
}

Effect Likelihood::effect_of(double loss) const {
  const auto above = std::min(std::lower_bound(losses_.begin() + 1, losses_.end(), loss), losses_.end() - 1);
  return static_cast<Effect>(above - losses_.begin()) - (*above - loss > loss - above[-1] ? 1 : 0);
}

std::vector<SampleRatios> Likelihood::ratios() const {
  std::vector<SampleRatios> all(readings_.size());
  for (int i = 0; i < std::ssize(all); ++i) all[i] = {of(i).data(), anomalous(i), readings_[i].hidden};
  return all;
}

Likelihood::Reading Likelihood::read_figure(const Deviation& deviation, const Hiccups& hiccups,
                                            double usual_misses, std::span<float> row) const {
  const double seen = std::min(deviation.loss, losses_.back());
  const double spread = deviation.spread;
  const double hiccup =
      hiccups.slow * loss_density(std::abs(seen)) * (seen > 0 ? 1 : kModel.gain_in_hiccups) +
      hiccups.collision;
  const double as_noise =
      std::lerp(normal_pdf(seen, spread), normal_pdf(seen, 2 * spread), kModel.heavy_tail);
  const double sound = as_noise * usual_misses + hiccup;
  Reading reading{.hiccup_share = hiccup / sound, .collision_share = hiccups.collision / sound};
  const bool hides = deviation.headroom_spread > 0;
  const double most_hidden = deviation.headroom + kModel.outlier * deviation.headroom_spread;
  Deviation bounded = deviation;
  bounded.loss = seen;
  float best = 0;
  for (Effect effect = 1; slows(effect); ++effect) {
    const double loss = losses_[effect];
    double density = density_under(loss, bounded) + (seen + most_hidden > loss ? hiccup : 0);
    // A group gets the least of what the design and the fault leave it, so a run speaks against a loss only
    // if it would surely have shown it.
    if (hides) density = std::max(density, sound * normal_cdf(most_hidden - loss, kModel.grid_step));
    // However small a loss is, it counts if it misses the user's threshold.
    if (effect == 1 && usual_misses < kModel.likely) density = std::max(density, as_noise);
    row[effect] = std::max(static_cast<float>(density / sound), kRuledOut);
    best = std::max(best, row[effect]);
  }
  constexpr float kTelling = 2;
  // Against a vague level any one loss fits better than none, though nothing is amiss. Over many such runs
  // that would add up to a case.
  if (hides && seen < kTelling * spread && usual_misses >= kModel.likely) {
    for (Effect effect = 1; slows(effect); ++effect) row[effect] = std::min(row[effect], 1.0F);
    reading.hidden = effect_of(most_hidden);
    return reading;
  }
  for (Effect effect = 1; slows(effect) && best > kTelling; ++effect) {
    if (row[effect] > std::max<float>(kModel.suggests, best / 12)) reading.effects.push_back(effect);
  }
  return reading;
}

}  // namespace muster::diagnosis
