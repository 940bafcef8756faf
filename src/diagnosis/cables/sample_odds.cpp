#include "diagnosis/cables/sample_odds.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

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

}  // namespace

double error_count_ratio(double errors) {
  const double if_faulty = 1 / (errors * std::log(kModel.greatest_count));
  return std::min(kModel.certain,
                  if_faulty / (kModel.ports_with_errors * std::exp2(-std::min(errors, 100.0))));
}

double retransmit_ratio(double troubled, double all) {
  return (all + kModel.prior_pairs) / (troubled + kModel.prior_pairs * kModel.pairs_with_retransmits);
}

bool SampleOdds::may_be_anomalous(const PathSample& sample) {
  return sample.lost > 0 || sample.kind == Kind::kOwn ||
         (sample.kind == Kind::kRate && sample.value < 1 - 2 * kModel.least_rate_noise);
}

SampleRatios SampleOdds::ratios(const PathSample& sample) {
  // Rates that differ by far less than their noise share an entry.
  constexpr float kSteps = 256;
  PathSample rounded = sample;
  if (sample.kind != Kind::kOwn) rounded.value = std::max(1.0F, std::round(sample.value * kSteps)) / kSteps;
  const auto [entry, is_new] =
      known_.try_emplace({sample.kind, sample.load > 0, sample.sent, sample.lost, rounded.value});
  auto& [row, anomalous] = entry->second;
  if (is_new) {
    row.fill(sample.value);
    if (sample.kind != Kind::kOwn) row = sample.kind == Kind::kLoss ? of_loss(sample) : of_rate(rounded);
    row[kNoEffect] = 1;
    anomalous = may_be_anomalous(sample) && std::ranges::max(row) > kModel.anomalous;
  }
  return {row.data(), anomalous};
}

SampleOdds::Row SampleOdds::of_loss(const PathSample& sample) const {
  const double background = noise_.background[sample.load > 0 ? 1 : 0];
  const double hiccups = noise_.hiccups[Noise::class_of(sample)];
  std::array<double, kModel.losses.size()> by_loss{};
  double as_hiccup = 0;
  for (size_t i = 0; i < by_loss.size(); ++i) {
    const double loss = kModel.losses[i];
    by_loss[i] =
        chance_of_losing(sample.lost, sample.sent, loss + background * (1 - loss), kModel.loss_shape);
    as_hiccup += by_loss[i] * noise_.hiccup_losses[i];
  }
  // No sample rules a defect out, whatever the model says.
  const auto likelihood = [&](double chance) {
    return std::max(std::lerp(chance, as_hiccup, hiccups), 1e-200);
  };
  const double sound = likelihood(chance_of_losing(sample.lost, sample.sent, background, 1));
  Row row{};
  for (size_t i = 0; i < by_loss.size(); ++i)
    row[i + 1] = static_cast<float>(std::max(likelihood(by_loss[i]) / sound, hiccups / 10));
  return row;
}

SampleOdds::Row SampleOdds::of_rate(const PathSample& sample) const {
  const double hiccups = noise_.hiccups[Noise::class_of(sample)];
  const double seen = -std::log(std::clamp<double>(sample.value, kModel.capacities.back(), 1));
  const double sound = std::lerp(normal_pdf(seen, noise_.rate), loss_density(seen), hiccups);
  Row row{};
  for (size_t i = 0; i < kModel.capacities.size(); ++i) {
    const double loss = -std::log(kModel.capacities[i]);
    const double spread =
        std::hypot(noise_.rate, kModel.capacity_spread + kModel.capacity_spread_growth * loss);
    row[i + 1] = static_cast<float>(
        sample.kind == Kind::kLeastRate
            ? std::max(hiccups, normal_cdf(seen - loss, spread))
            : std::lerp(normal_pdf(seen - loss, spread), loss_density(seen), hiccups) / sound);
  }
  return row;
}

}  // namespace muster::diagnosis
