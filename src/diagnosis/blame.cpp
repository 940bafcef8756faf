#include "diagnosis/blame.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace muster::diagnosis {

double normalise(std::vector<double>& weights) {
  const double greatest = std::ranges::max(weights);
  double sum = 0;
  for (double& weight : weights) {
    weight = weight < greatest - 40 ? 0 : std::exp(weight - greatest);
    sum += weight;
  }
  for (double& weight : weights) weight /= sum;
  return greatest + std::log(sum);
}

Blame::Blame(std::span<Suspect> suspects, std::span<const SampleRatios> samples)
    : suspects_(suspects),
      samples_(samples),
      chosen_(suspects.size(), kSound),
      remembered_(suspects.size()),
      faults_(samples.size()),
      current_(samples.size(), 1) {}

double Blame::likelihood_with(int sample, Showing extra) const {
  const float* row = samples_[sample].of;
  double total = 0;
  double none_yet = 1;
  const auto meet = [&](const Showing& fault) {
    total += none_yet * fault.chance * row[fault.effect];
    none_yet *= 1 - fault.chance;
  };
  for (const Showing& fault : faults_[sample]) {
    if (extra.effect >= fault.effect) meet(std::exchange(extra, {}));
    meet(fault);
    if (none_yet == 0) return total;
  }
  meet(extra);
  return total + none_yet;
}

double Blame::faultless(int sample) const {
  double none_shows = 1;
  for (const Showing& fault : faults_[sample])
    none_shows *= fault.effect <= samples_[sample].hidden ? 1 : 1 - fault.chance;
  return std::min(1.0, none_shows / current_[sample]);
}

void Blame::set(int suspect, int hypothesis) {
  const int before = std::exchange(chosen_[suspect], hypothesis);
  const Part& part = suspects_[suspect].part;
  const Hypothesis& fault = suspects_[suspect].hypotheses[std::max(before, hypothesis)];
  for (const Exposure& exposure : part.exposures) {
    if (!fault.reaches(exposure)) continue;
    std::vector<Showing>& faults = faults_[exposure.sample];
    if (hypothesis == kSound) {
      std::erase_if(faults, [&](const Showing& one) { return one.suspect == suspect; });
    } else {
      const Showing showing{suspect, fault.effect_in(part, exposure), fault.chance_in(exposure)};
      faults.insert(std::ranges::upper_bound(faults, showing.effect, std::greater(), &Showing::effect),
                    showing);
    }
    current_[exposure.sample] = likelihood_with(exposure.sample, {});
  }
}

/// A hash of what the other parts' faults do to its runs.
uint64_t Blame::circumstances_of(const Part& part) const {
  uint64_t hash = 0;
  const auto mix = [&](uint64_t value) { hash = (hash ^ (hash >> 29) ^ value) * 0x9e3779b97f4a7c15 + 1; };
  for (const Exposure& exposure : part.exposures) {
    mix(0);
    for (const Showing& fault : faults_[exposure.sample]) {
      mix(fault.effect * 2048 + static_cast<int>(fault.chance * 1024));
      if (fault.chance == 1) break;
    }
  }
  return hash;
}

Blame::Odds& Blame::odds_of(int suspect) {
  constexpr size_t kMostRemembered = 12;
  const auto& [part, hypotheses, probability] = suspects_[suspect];
  std::vector<Odds>& remembered = remembered_[suspect];
  const uint64_t circumstances = circumstances_of(part);
  work_ += static_cast<double>(part.exposures.size() + 10);
  if (const auto known = std::ranges::find(remembered, circumstances, &Odds::circumstances);
      known != remembered.end())
    return *known;

  Odds& odds = remembered.size() < kMostRemembered ? remembered.emplace_back()
                                                   : remembered[(circumstances >> 32) % kMostRemembered];
  pay(suspect, odds);
  odds.circumstances = circumstances;
  odds.shares.resize(hypotheses.size());
  // Logarithms are slow, and only a part with very many runs needs them.
  const bool in_range = part.exposures.size() <= 30;
  double total = 0;
  for (size_t h = 0; h < hypotheses.size(); ++h) {
    double logarithm = 0;
    double product = hypotheses[h].prior;
    for (const Exposure& exposure : part.exposures) {
      if (!hypotheses[h].reaches(exposure)) continue;
      const Showing showing{suspect, hypotheses[h].effect_in(part, exposure),
                            hypotheses[h].chance_in(exposure)};
      product *= likelihood_with(exposure.sample, showing) / current_[exposure.sample];
      if (!in_range && (product > 1e100 || product < 1e-100))
        logarithm += std::log(std::exchange(product, 1));
    }
    odds.shares[h] = in_range ? std::clamp(product, 1e-300, 1e300) : logarithm + std::log(product);
    total += odds.shares[h];
  }
  odds.logarithm = in_range ? std::log(total) : normalise(odds.shares);
  for (size_t h = 0; in_range && h < hypotheses.size(); ++h) odds.shares[h] /= total;
  work_ += static_cast<double>(hypotheses.size() * (part.exposures.size() + 3));
  return odds;
}

void Blame::pay(int suspect, Odds& odds) {
  const double credit = std::exchange(odds.credit, 0);
  for (size_t h = 0; h < odds.shares.size(); ++h)
    suspects_[suspect].hypotheses[h].probability += credit * odds.shares[h];
}

void Blame::pay_out(double scale) {
  for (int s = 0; s < std::ssize(suspects_); ++s) {
    for (Odds& odds : remembered_[s]) pay(s, odds);
    Suspect& suspect = suspects_[s];
    for (Hypothesis& hypothesis : suspect.hypotheses) {
      hypothesis.probability *= scale;
      suspect.probability += hypothesis.probability;
    }
    suspect.probability = std::min(suspect.probability, 1.0);
  }
}

}  // namespace muster::diagnosis
