#include "diagnosis/cables/defects.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "diagnosis/cables/link_suspects.h"
#include "diagnosis/sampler.h"

namespace muster::diagnosis {
namespace {

/// A belief, with the anomalous samples that its defect would explain, and by what likelihood ratio.
struct Explanation {
  Belief belief;
  std::map<int, double> samples;
  /// Its own place among the explanations, or that of a likelier one of the same samples.
  size_t head = 0;
};

/// One for each link and switch that the samples have made likelier, likeliest first.
std::vector<Explanation> explanations_of(const LinkSuspects& weighed) {
  // By part, the suspects that stand for it: itself, and its cable.
  std::map<PartId, std::vector<const Suspect*>> by_part;
  for (const Suspect& suspect : weighed.suspects) {
    by_part[suspect.part.index].push_back(&suspect);
    if (suspect.part.kind == PartKind::kCable) by_part[suspect.part.other].push_back(&suspect);
  }
  std::vector<Explanation> all;
  for (const auto& [part, suspects] : by_part) {
    double probability = 0;
    for (const Suspect* suspect : suspects) probability += suspect->probability;
    if (probability <= weighed.prior * suspects[0]->part.weight) continue;
    const Hypothesis& best = *std::ranges::max_element(
        std::ranges::max(suspects, {}, &Suspect::probability)->hypotheses, {}, &Hypothesis::probability);
    Explanation& one = all.emplace_back(Explanation{{part, std::min(probability, 1.0), defect_of(best)}});
    for (const Exposure& exposure : weighed.exposures_of(part)) {
      const auto [of, anomalous, hidden] = weighed.ratios[exposure.sample];
      if (anomalous && best.reaches(exposure) && best.chance_in(exposure) > 0 && of[best.effect] > 1)
        one.samples[exposure.sample] = best.chance_in(exposure) * of[best.effect];
    }
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const Explanation& one) { return one.belief.probability; });
  return all;
}

/// Those that explain mostly the same samples are rivals of the likeliest among them.
void find_rivals(std::vector<Explanation>& all) {
  absl::flat_hash_map<int, std::vector<size_t>> heads;
  std::vector<double> totals(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    Explanation& one = all[i];
    std::map<size_t, size_t> shared;
    for (const auto& [sample, ratio] : one.samples) {
      for (const size_t head : heads[sample]) ++shared[head];
    }
    const auto same = std::ranges::find_if(shared, [&](const auto& entry) {
      return 2 * entry.second >= std::max(one.samples.size(), all[entry.first].samples.size());
    });
    one.head = same == shared.end() || one.belief.probability > 1 - kModel.notable ? i : same->first;
    totals[one.head] += one.belief.probability;
    if (one.head != i) {
      all[one.head].belief.rivals.push_back({one.belief.part, static_cast<float>(one.belief.probability)});
      continue;
    }
    for (const auto& [sample, ratio] : one.samples) heads[sample].push_back(i);
  }
  for (size_t i = 0; i < all.size(); ++i) all[i].belief.leads = totals[i] > kModel.likely;
}

std::vector<Belief> beliefs_of(const LinkSuspects& weighed) {
  std::vector<Explanation> all = explanations_of(weighed);
  find_rivals(all);
  absl::flat_hash_map<int, std::vector<std::pair<size_t, double>>> leaders;
  for (const Explanation& one : all) {
    for (const auto& [sample, ratio] : one.samples) {
      if (one.belief.leads) leaders[sample].emplace_back(one.head, ratio);
    }
  }
  std::vector<Belief> beliefs;
  for (Explanation& one : all) {
    for (const auto& [sample, ratio] : one.samples) {
      const auto explains_it = [&, ratio = ratio](const std::pair<size_t, double>& other) {
        return other.first != one.head && other.second > ratio / 2;
      };
      if (std::ranges::none_of(leaders[sample], explains_it))
        one.belief.shown.push_back(weighed.sources[sample]);
    }
    if (!one.belief.shown.empty()) beliefs.push_back(std::move(one.belief));
  }
  return beliefs;
}

/// By class, the share of the samples with no defect in them that are bad. `faultless` is for each sample the
/// probability of that.
std::array<double, 3> hiccup_rates(std::span<const PathSample> samples, std::span<const float> faultless,
                                   auto is_bad) {
  std::array<double, 3> all{};
  std::array<double, 3> hiccups{};
  for (size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].kind == PathSample::Kind::kOwn) continue;
    all[Noise::class_of(samples[i])] += faultless[i];
    if (is_bad(samples[i])) hiccups[Noise::class_of(samples[i])] += faultless[i];
  }
  for (size_t i = 0; i < all.size(); ++i)
    hiccups[i] =
        std::clamp(hiccups[i] / (all[i] + kModel.prior_links), kModel.least_hiccups, kModel.most_hiccups);
  return hiccups;
}

/// What the sender in the middle loses. Faults only add to the losses of a few.
double background_of(std::span<const PathSample> samples, size_t parts, bool loaded) {
  std::vector<std::pair<double, double>> by_sender(parts);
  for (const PathSample& sample : samples) {
    if (sample.kind != PathSample::Kind::kLoss || (sample.load > 0) != loaded) continue;
    by_sender[sample.route.first].first += sample.lost;
    by_sender[sample.route.first].second += sample.sent;
  }
  std::vector<double> rates;
  for (const auto& [lost, sent] : by_sender) {
    if (sent > 0) rates.push_back(lost / sent);
  }
  if (rates.empty()) return kModel.least_background;
  // In a small fabric one bad cable is on the way of most senders, so the lower quartile stands for the
  // middle.
  const auto quartile = rates.begin() + (std::ssize(rates) - 1) / 4;
  std::ranges::nth_element(rates, quartile);
  return std::max(*quartile, kModel.least_background);
}

/// Where there are enough bad samples to learn from, nearly all of them are hiccups.
void learn_hiccup_losses(std::span<const PathSample> samples, Noise& noise) {
  const auto& losses = kModel.losses;
  noise.hiccup_losses.fill(kModel.prior_hiccups);
  for (const PathSample& sample : samples) {
    if (sample.lost == 0) continue;
    const auto distance = [&](double loss) { return std::abs(std::log(loss * sample.sent / sample.lost)); };
    ++noise.hiccup_losses[std::ranges::min_element(losses, {}, distance) - losses.begin()];
  }
  const double total = std::reduce(noise.hiccup_losses.begin(), noise.hiccup_losses.end());
  for (double& share : noise.hiccup_losses) share /= total;
}

}  // namespace

Beliefs infer_defects(std::span<const PathSample> samples, const RoutePool& routes,
                      std::span<const PartPrior> parts, double rate_noise) {
  Noise noise{
      .background = {background_of(samples, parts.size(), false), background_of(samples, parts.size(), true)},
      .rate = std::max(rate_noise, kModel.least_rate_noise)};
  learn_hiccup_losses(samples, noise);
  // At first every bad sample counts as a hiccup, or much noise would pass for many defects.
  std::vector<float> faultless(samples.size(), 1);
  noise.hiccups = hiccup_rates(samples, faultless, SampleOdds::may_be_anomalous);
  for (bool is_first = true;; is_first = false) {
    constexpr int kSweeps = 60;
    SampleOdds odds(noise);
    LinkSuspects weighed(samples, routes, parts, odds);
    const std::vector<double> unfaulted = weigh_suspects(weighed.suspects, weighed.ratios, kSweeps);
    for (size_t i = 0; i < unfaulted.size(); ++i)
      faultless[weighed.sources[i]] = static_cast<float>(unfaulted[i]);
    const std::array<double, 3> learnt = hiccup_rates(samples, faultless, [&](const PathSample& sample) {
      return SampleOdds::may_be_anomalous(sample) && odds.ratios(sample).anomalous;
    });
    const auto is_close = [](double a, double b) { return a < 2 * b && b < 2 * a; };
    if (!is_first || std::ranges::equal(learnt, noise.hiccups, is_close))
      return {beliefs_of(weighed), noise.background};
    noise.hiccups = learnt;
  }
}

}  // namespace muster::diagnosis
