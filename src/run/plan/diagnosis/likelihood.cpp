#include "run/plan/diagnosis/likelihood.h"

#include <cmath>
#include <map>

namespace muster::diagnosis {
namespace {

/// Nothing is ruled out by one run, whatever the model says.
constexpr float kRuledOut = 1e-7F;
constexpr double kGreatestLoss = 6;
/// Wrong data with no faulty part behind it is all but unheard of.
constexpr double kWrongDataHiccups = 1e-6;

/// Two deviations together. std::hypot takes several times as long, over ranges that never occur here.
double combined(double a, double b) { return std::sqrt(a * a + b * b); }

}  // namespace

Likelihood::Likelihood(std::span<const Sample> samples, const Levels& levels,
                       std::span<const Hiccups> hiccups, double least_loss)
    : losses_{0}, shares_{0} {
  // A loss within the noise could not be shown in any reasonable number of rounds.
  const double least = std::max(least_loss, kTuned.resolvable * levels.noise);
  for (double low = least; low < kGreatestLoss;) {
    const double high =
        low +
        std::max(kTuned.grid_deviations * levels.noise,
                 kTuned.grid_step + (low < kTuned.severe_loss ? kTuned.mild_step : kTuned.severe_step) * low);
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
      for (Effect effect = 1; slows(effect) && sample.job->result->reason == Reason::kJobTimedOut; ++effect)
        row[effect] = std::max(
            1.0F, row[stop()] * static_cast<float>(std::min(kTuned.most_timeouts, losses_[effect] / 2)));
      readings_.push_back({{stop()}, 1});
      continue;
    }
    row[stop()] = kRuledOut;
    if (sample.ending == Ending::kWrongData) {
      row[wrong_data()] = static_cast<float>(1 / kWrongDataHiccups);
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

Likelihood::Reading Likelihood::read_figure(const Deviation& deviation, const Hiccups& hiccups,
                                            double usual_misses, std::span<float> row) const {
  const double seen = std::min(deviation.loss, losses_.back());
  const double spread = deviation.spread;
  const double hiccup =
      hiccups.slow * loss_density(std::abs(seen)) * (seen > 0 ? 1 : kTuned.gain_in_hiccups) +
      hiccups.collision;
  const double as_noise =
      std::lerp(normal_pdf(seen, spread), normal_pdf(seen, 2 * spread), kTuned.heavy_tail);
  const double sound = as_noise * usual_misses + hiccup;
  Reading reading{.hiccup_share = hiccup / sound, .collision_share = hiccups.collision / sound};
  float best = 0;
  for (Effect effect = 1; slows(effect); ++effect) {
    // A fault's loss varies somewhat from run to run, and at times a good deal from shape to shape.
    const double loss = losses_[effect];
    const double narrow = combined(
        spread, kTuned.narrow_sd + (loss < kTuned.severe_loss ? kTuned.mild_sd : kTuned.severe_sd) * loss);
    const double wide = combined(spread, kTuned.wide_sd * loss);
    double density =
        std::lerp(normal_pdf(seen - loss, narrow), normal_pdf(seen - loss, wide), kTuned.wide_share) +
        (seen > loss ? hiccup : 0);
    // However small a loss is, it counts if it misses the user's threshold.
    if (effect == 1 && usual_misses < kTuned.likely) density = std::max(density, as_noise);
    row[effect] = std::max(static_cast<float>(density / sound), kRuledOut);
    best = std::max(best, row[effect]);
  }
  constexpr float kTelling = 2;
  for (Effect effect = 1; slows(effect) && best > kTelling; ++effect) {
    if (row[effect] > std::max<float>(kTuned.suggests, best / 12)) reading.effects.push_back(effect);
  }
  return reading;
}

}  // namespace muster::diagnosis
