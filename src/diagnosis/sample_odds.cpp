#include "diagnosis/sample_odds.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numbers>

#include "diagnosis/cable_model.h"

namespace muster::diagnosis {
namespace {

using Kind = PathSample::Kind;

double log_beta(double a, double b) {
  int sign = 0;
  return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/// The beta-binomial probability of `lost` in `sent`, where `mean` is lost on average.
double chance_of_losing(double lost, double sent, double mean, double shape) {
  // A path that is dead lets a stray packet through once in so many.
  constexpr double kStray = 1e-6;
  mean = std::min(mean, 1 - kStray);
  const double total = shape / std::min(mean, 1 - mean);
  const double a = total * mean;
  const double b = total - a;
  return std::exp(log_beta(lost + a, sent - lost + b) - log_beta(a, b) -
                  log_beta(lost + 1, sent - lost + 1)) /
         (sent + 1);
}

double normal_density(double distance, double spread) {
  return std::exp(-distance * distance / (2 * spread * spread)) / (spread * std::sqrt(2 * std::numbers::pi));
}

}  // namespace

const std::array<DefectPrior, kDefects>& all_defects() {
  static const auto all = [] {
    const CableModel& model = kCableModel;
    std::array<DefectPrior, kDefects> defects{{{{}, model.silent_share}}};
    size_t next = 1;
    const auto add = [&](const auto& sizes, double share, auto make) {
      for (const double size : sizes)
        defects.at(next++) = {make(size), share / static_cast<double>(sizes.size())};
    };
    add(model.losses, model.steady_share, [](double loss) { return Defect{.loss = loss}; });
    add(model.losses, model.under_load_share,
        [](double loss) { return Defect{.loss = loss, .needs_load = true}; });
    add(model.intermittent_losses, model.intermittent_share,
        [](double loss) { return Defect{.loss = loss, .chance = kCableModel.intermittent_chance}; });
    add(model.capacities, model.capacity_share, [](double capacity) { return Defect{.capacity = capacity}; });
    assert(next == kDefects);
    return defects;
  }();
  return all;
}

double error_count_ratio(double errors) {
  const double if_faulty = 1 / (errors * std::log(kCableModel.greatest_count));
  return std::min(kCableModel.certain,
                  if_faulty / (kCableModel.ports_with_errors * std::exp2(-std::min(errors, 100.0))));
}

bool SampleOdds::may_be_anomalous(const PathSample& sample) {
  return sample.lost > 0 || sample.kind == Kind::kOwn ||
         (sample.kind == Kind::kRate && sample.value < 1 - 2 * kCableModel.least_rate_noise);
}

double SampleOdds::chance_of_showing(const Defect& defect, const PathSample& sample) {
  if (sample.kind == Kind::kOwn) return 1;
  if (sample.kind != Kind::kLoss) return defect.capacity < 1 ? 1 : 0;
  return defect.loss == 0 ? 0 : defect.chance * (defect.needs_load ? sample.load : 1);
}

const SampleOdds::Ratios& SampleOdds::ratios(const PathSample& sample) {
  // Rates that differ by far less than their noise share an entry.
  constexpr float kSteps = 256;
  PathSample rounded = sample;
  if (sample.kind != Kind::kOwn) rounded.value = std::max(1.0F, std::round(sample.value * kSteps)) / kSteps;
  const auto [entry, is_new] =
      known_.try_emplace({sample.kind, sample.load > 0, sample.sent, sample.lost, rounded.value});
  Ratios& ratios = entry->second;
  if (!is_new) return ratios;
  if (sample.kind == Kind::kOwn) {
    ratios.of.fill(sample.value);
  } else {
    ratios = sample.kind == Kind::kLoss ? of_loss(sample) : of_rate(rounded);
  }
  ratios.anomalous = may_be_anomalous(sample) && std::ranges::max(ratios.of) > kCableModel.anomalous;
  return ratios;
}

SampleOdds::Ratios SampleOdds::of_loss(const PathSample& sample) const {
  const double background = noise_.background[sample.load > 0 ? 1 : 0];
  const double hiccups = noise_.hiccups[Noise::class_of(sample)];
  std::map<double, double> by_loss;
  double as_hiccup = 0;
  for (size_t i = 0; i < kCableModel.losses.size(); ++i) {
    const double loss = kCableModel.losses[i];
    by_loss[loss] =
        chance_of_losing(sample.lost, sample.sent, loss + background * (1 - loss), kCableModel.loss_shape);
    as_hiccup += by_loss[loss] * noise_.hiccup_losses[i];
  }
  // No sample rules a defect out, whatever the model says.
  const auto likelihood = [&](double chance) {
    return std::max(std::lerp(chance, as_hiccup, hiccups), 1e-200);
  };
  const double sound = likelihood(chance_of_losing(sample.lost, sample.sent, background, 1));
  Ratios ratios;
  for (size_t i = 0; i < kDefects; ++i) {
    const double loss = all_defects()[i].defect.loss;
    ratios.of[i] = loss == 0 ? 1 : std::max(likelihood(by_loss.at(loss)) / sound, hiccups / 10);
  }
  return ratios;
}

SampleOdds::Ratios SampleOdds::of_rate(const PathSample& sample) const {
  const CableModel& model = kCableModel;
  const double hiccups = noise_.hiccups[Noise::class_of(sample)];
  const double seen = -std::log(std::clamp<double>(sample.value, model.capacities.back(), 1));
  const double as_hiccup =
      model.median_hiccup / ((model.median_hiccup + seen) * (model.median_hiccup + seen));
  const double sound = std::lerp(normal_density(seen, noise_.rate), as_hiccup, hiccups);
  Ratios ratios;
  for (size_t i = 0; i < kDefects; ++i) {
    const double loss = -std::log(all_defects()[i].defect.capacity);
    const double spread =
        std::hypot(noise_.rate, model.capacity_spread + model.capacity_spread_growth * loss);
    if (loss == 0) {
      ratios.of[i] = 1;
    } else if (sample.kind == Kind::kLeastRate) {
      ratios.of[i] = std::max(hiccups, std::erfc((loss - seen) / (spread * std::numbers::sqrt2)) / 2);
    } else {
      ratios.of[i] = std::lerp(normal_density(seen - loss, spread), as_hiccup, hiccups) / sound;
    }
  }
  return ratios;
}

}  // namespace muster::diagnosis
