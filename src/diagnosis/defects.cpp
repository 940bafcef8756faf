// Greedy search finds the likeliest set of defects. Each of them is then weighed against every part that
// could take its place, and each other suspect against its absence.

#include "diagnosis/defects.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <utility>

#include "diagnosis/cable_model.h"
#include "diagnosis/sample_odds.h"

namespace muster::diagnosis {
namespace {

/// Of two defects that show in one sample, the worse decides what is seen.
double severity_of(size_t defect) {
  return all_defects()[defect].defect.loss + 1 - all_defects()[defect].defect.capacity;
}

double add_logarithms(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

class DefectSearch {
 public:
  DefectSearch(std::span<const PathSample> samples, const RoutePool& routes, std::span<const PartPrior> parts,
               const Noise& noise)
      : samples_(samples),
        routes_(routes),
        parts_(parts),
        odds_(noise),
        numbers_(parts.size(), -1),
        prior_(std::max(kCableModel.least_prior,
                        1 / (kCableModel.prior_parts + static_cast<double>(parts.size())))) {
    find_suspects();
    add_likeliest();
    for (int pass = 0; pass < 3 && exchange_rivals(); ++pass) add_likeliest();
  }

  /// By class, the share of the samples that are anomalous with no defect of the likeliest set in them.
  std::array<double, 3> hiccup_rates() const {
    std::array<double, 3> all{};
    std::array<double, 3> hiccups{};
    for (int i = 0; i < std::ssize(samples_); ++i) {
      const auto found = showing_.find(i);
      if (samples_[i].kind == PathSample::Kind::kOwn || (found != showing_.end() && !found->second.empty()))
        continue;
      all[Noise::class_of(samples_[i])] += 1;
      hiccups[Noise::class_of(samples_[i])] += anomalous_[i] ? 1 : 0;
    }
    for (size_t i = 0; i < all.size(); ++i)
      hiccups[i] = std::clamp(hiccups[i] / (all[i] + kCableModel.prior_parts), kCableModel.least_hiccups,
                              kCableModel.most_hiccups);
    return hiccups;
  }

  std::vector<Belief> beliefs() {
    std::vector<Belief> all;
    for (const Candidate& one : suspects_) {
      const Weight weight = one.chosen ? Weight() : weigh(one);
      const double support = std::exp(std::min(weight.odds - std::log(prior_), 700.0));
      all.push_back({one.part, 1 / (1 + std::exp(-weight.odds)), support, all_defects()[weight.defect].defect,
                     shown_by(one, weight.defect)});
    }
    share_unexplained(all);
    for (Candidate& one : suspects_) {
      if (one.chosen) weigh_against_rivals(one, all);
    }
    std::erase_if(all, [](const Belief& one) { return one.support <= 1 || one.shown.empty(); });
    std::ranges::stable_sort(all, std::greater(), &Belief::probability);
    return all;
  }

 private:
  struct Crossed {
    int sample = 0;
    float chance = 1;
    const SampleOdds::Ratios* ratios = nullptr;
  };
  struct Candidate {
    PartId part = kNoPart;
    std::vector<Crossed> samples;
    bool has_own_evidence = false;
    /// Its defect, while it is in the likeliest set.
    std::optional<size_t> chosen;
  };
  struct Showing {
    PartId part = kNoPart;
    size_t defect = 0;
    double chance = 1;
  };
  struct Weight {
    /// The logarithm of its odds, given the chosen defects.
    double odds = -HUGE_VAL;
    size_t defect = 0;
  };

  void find_suspects() {
    // No defect explains so few of the many samples that cross a switch, and weighing them all would take
    // long.
    constexpr float kManySamples = 100;
    constexpr float kLeastShare = 0.03F;
    std::vector<float> crossed(parts_.size());
    std::vector<float> bad(parts_.size());
    for (const PathSample& sample : samples_) {
      const bool anomalous =
          anomalous_.emplace_back(SampleOdds::may_be_anomalous(sample) && odds_.ratios(sample).anomalous);
      routes_.for_each(sample.route, [&](const Passage& at) {
        crossed[at.part] += at.chance;
        if (anomalous) bad[at.part] += sample.kind == PathSample::Kind::kOwn ? HUGE_VALF : at.chance;
      });
    }
    for (PartId part = 0; part < std::ssize(parts_); ++part) {
      if (bad[part] == 0 || (crossed[part] > kManySamples && bad[part] < kLeastShare * crossed[part]))
        continue;
      numbers_[part] = static_cast<int>(suspects_.size());
      suspects_.push_back({.part = part, .has_own_evidence = std::isinf(bad[part])});
    }
    for (int i = 0; i < std::ssize(samples_) && !suspects_.empty(); ++i) {
      routes_.for_each(samples_[i].route, [&](const Passage& at) {
        if (numbers_[at.part] >= 0)
          suspects_[numbers_[at.part]].samples.push_back({i, at.chance, &odds_.ratios(samples_[i])});
      });
    }
  }

  /// The sample's likelihood ratio under `showing`, which is sorted worst first, and one more defect.
  static double likelihood(const SampleOdds::Ratios& ratios, const std::vector<Showing>& showing,
                           Showing more) {
    double sum = 0;
    double none = 1;
    const auto add = [&](Showing one) {
      sum += none * one.chance * ratios.of[one.defect];
      none *= 1 - one.chance;
    };
    for (const Showing& one : showing) {
      if (severity_of(more.defect) > severity_of(one.defect)) add(std::exchange(more, {.chance = 0}));
      add(one);
    }
    add(more);
    return sum + none;
  }

  double prior_of(PartId part) const {
    const PartId twin = parts_[part].twin;
    if (twin != kNoPart && numbers_[twin] >= 0 && suspects_[numbers_[twin]].chosen)
      return kCableModel.twin_prior;
    return prior_ * (parts_[part].is_switch ? kCableModel.switch_weight : 1);
  }

  /// Of one that is not chosen.
  Weight weigh(const Candidate& one) const {
    // So many ratios multiply without leaving the range of a double.
    constexpr int kFactors = 16;
    std::array<double, kDefects> logarithms{};
    std::array<double, kDefects> products{};
    for (size_t d = 0; d < kDefects; ++d) products[d] = all_defects()[d].share * prior_of(one.part);
    int factors = 0;
    const auto flush = [&] {
      for (size_t d = 0; d < kDefects; ++d) logarithms[d] += std::log(std::exchange(products[d], 1));
    };
    const auto& defects = all_defects();
    for (const auto& [sample, chance, ratios] : one.samples) {
      const auto others = showing_.find(sample);
      const double without =
          others == showing_.end() ? 1 : likelihood(*ratios, others->second, {.chance = 0});
      for (size_t d = 0; d < kDefects; ++d) {
        const double shows = chance * SampleOdds::chance_of_showing(defects[d].defect, samples_[sample]);
        products[d] *= others == showing_.end()
                           ? 1 - shows + shows * ratios->of[d]
                           : likelihood(*ratios, others->second, {one.part, d, shows}) / without;
      }
      if (++factors % kFactors == 0) flush();
    }
    flush();
    if (!one.has_own_evidence) logarithms[kSilentDefect] = -HUGE_VAL;
    const auto* best = std::ranges::max_element(logarithms);
    double sum = 0;
    for (const double logarithm : logarithms) sum += std::exp(logarithm - *best);
    return {*best + std::log(sum), static_cast<size_t>(best - logarithms.begin())};
  }

  void choose(Candidate& one, size_t defect) {
    one.chosen = defect;
    for (const auto& [sample, chance, ratios] : one.samples) {
      const double shows =
          chance * SampleOdds::chance_of_showing(all_defects()[defect].defect, samples_[sample]);
      if (shows == 0) continue;
      std::vector<Showing>& showing = showing_[sample];
      showing.push_back({one.part, defect, shows});
      std::ranges::stable_sort(showing, std::greater(),
                               [](const Showing& other) { return severity_of(other.defect); });
    }
  }

  void withdraw(Candidate& one) {
    one.chosen.reset();
    for (const Crossed& crossed : one.samples) {
      if (const auto found = showing_.find(crossed.sample); found != showing_.end())
        std::erase_if(found->second, [&](const Showing& other) { return other.part == one.part; });
    }
  }

  /// Choosing one defect mostly lowers the odds of the others, so only the likeliest is weighed again.
  void add_likeliest() {
    std::priority_queue<std::pair<double, int>> queue;
    for (int i = 0; i < std::ssize(suspects_); ++i) {
      if (const double odds = suspects_[i].chosen ? 0 : weigh(suspects_[i]).odds; odds > 0)
        queue.emplace(odds, i);
    }
    while (!queue.empty()) {
      const int next = queue.top().second;
      queue.pop();
      Candidate& one = suspects_[next];
      const Weight weight = one.chosen ? Weight() : weigh(one);
      if (weight.odds <= 0) continue;
      if (!queue.empty() && weight.odds < queue.top().first) {
        queue.emplace(weight.odds, next);
        continue;
      }
      choose(one, weight.defect);
      if (const PartId twin = parts_[one.part].twin; twin != kNoPart && numbers_[twin] >= 0)
        queue.emplace(HUGE_VAL, numbers_[twin]);
    }
  }

  std::vector<int> shown_by(const Candidate& one, size_t defect) const {
    std::vector<int> shown;
    for (const auto& [sample, chance, ratios] : one.samples) {
      const auto others = showing_.find(sample);
      const bool explained = others != showing_.end() && likelihood(*ratios, others->second, {.chance = 0}) >
                                                             ratios->of[defect] * chance / 2;
      if (ratios->anomalous && ratios->of[defect] > 1 && !explained &&
          SampleOdds::chance_of_showing(all_defects()[defect].defect, samples_[sample]) > 0)
        shown.push_back(sample);
    }
    return shown;
  }

  /// Withdraws the defect, and weighs its part and those that could take its place. Its own part comes first.
  std::vector<std::pair<int, Weight>> rivals_of(Candidate& one) {
    // A rival lies on nearly all of its samples, and so on one of the first few.
    constexpr size_t kFewSamples = 8;
    const size_t defect = *one.chosen;
    withdraw(one);
    std::vector<int> shown = shown_by(one, defect);
    shown.resize(std::min(shown.size(), kFewSamples));
    std::set<int> met = {numbers_[one.part]};
    std::vector<std::pair<int, Weight>> rivals = {{numbers_[one.part], weigh(one)}};
    for (const int sample : shown) {
      routes_.for_each(samples_[sample].route, [&](const Passage& at) {
        const int other = numbers_[at.part];
        if (other >= 0 && !suspects_[other].chosen && met.insert(other).second)
          rivals.emplace_back(other, weigh(suspects_[other]));
      });
    }
    // One direction of a cable explains only half of what its switch does, so there the two stand together.
    for (auto& [number, weight] : rivals) {
      const PartId twin = parts_[suspects_[number].part].twin;
      if (!parts_[one.part].is_switch || twin == kNoPart || !met.contains(numbers_[twin])) continue;
      choose(suspects_[number], weight.defect);
      weight.odds += add_logarithms(0, weigh(suspects_[numbers_[twin]]).odds);
      withdraw(suspects_[number]);
    }
    return rivals;
  }

  /// Returns whether the set changed.
  bool exchange_rivals() {
    bool changed = false;
    for (Candidate& one : suspects_) {
      if (!one.chosen) continue;
      const auto [best, weight] =
          std::ranges::max(rivals_of(one), {}, [](const auto& rival) { return rival.second.odds; });
      if (weight.odds > 0) choose(suspects_[best], weight.defect);
      changed = changed || !one.chosen;
    }
    return changed;
  }

  void weigh_against_rivals(Candidate& one, std::vector<Belief>& all) {
    const size_t defect = *one.chosen;
    const std::vector<std::pair<int, Weight>> rivals = rivals_of(one);
    double total = 0;
    for (const auto& [number, weight] : rivals) total = add_logarithms(total, weight.odds);
    Belief& own = all[rivals[0].first];
    for (const auto& [number, weight] : rivals) {
      const double probability = std::exp(weight.odds - total);
      Belief& belief = all[number];
      if (&belief != &own) own.rivals.push_back({belief.part, static_cast<float>(probability)});
      if (&belief != &own && probability <= belief.probability) continue;
      belief.probability = probability;
      belief.support = probability / prior_;
      belief.defect = all_defects()[weight.defect].defect;
      belief.shown = shown_by(suspects_[number], weight.defect);
    }
    own.leads = true;
    choose(one, defect);
  }

  /// The suspects of one unexplained sample are rivals too, so their probabilities add up to 1 at most.
  static void share_unexplained(std::vector<Belief>& all) {
    absl::flat_hash_map<int, double> totals;
    const auto odds_of = [](const Belief& one) {
      return one.probability / std::max(1 - one.probability, 1e-9);
    };
    for (const Belief& one : all) {
      for (const int sample : one.shown) totals[sample] += odds_of(one);
    }
    for (Belief& one : all) {
      double total = odds_of(one);
      for (const int sample : one.shown) total = std::max(total, totals[sample]);
      one.probability = odds_of(one) / (1 + total);
    }
  }

  std::span<const PathSample> samples_;
  const RoutePool& routes_;
  std::span<const PartPrior> parts_;
  SampleOdds odds_;
  std::vector<bool> anomalous_;
  /// By part, its place among the suspects, or -1.
  std::vector<int> numbers_;
  double prior_;
  std::vector<Candidate> suspects_;
  /// By sample, the chosen defects that may show in it.
  absl::flat_hash_map<int, std::vector<Showing>> showing_;
};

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
  if (rates.empty()) return kCableModel.least_background;
  // In a small fabric one bad cable is on the way of most senders, so the lower quartile stands for the
  // middle.
  const auto quartile = rates.begin() + (std::ssize(rates) - 1) / 4;
  std::ranges::nth_element(rates, quartile);
  return std::max(*quartile, kCableModel.least_background);
}

/// Where there are enough bad samples to learn from, nearly all of them are hiccups.
void learn_hiccup_losses(std::span<const PathSample> samples, Noise& noise) {
  const auto& losses = kCableModel.losses;
  noise.hiccup_losses.fill(kCableModel.prior_hiccups);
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
      .rate = std::max(rate_noise, kCableModel.least_rate_noise)};
  learn_hiccup_losses(samples, noise);
  // At first every bad sample counts as a hiccup, or much noise would pass for many defects.
  std::array<double, 3> all{};
  for (const PathSample& sample : samples) {
    if (sample.kind == PathSample::Kind::kOwn) continue;
    all[Noise::class_of(sample)] += 1;
    noise.hiccups[Noise::class_of(sample)] += SampleOdds::may_be_anomalous(sample) ? 1 : 0;
  }
  for (size_t i = 0; i < all.size(); ++i)
    noise.hiccups[i] = std::clamp(noise.hiccups[i] / (all[i] + kCableModel.prior_parts),
                                  kCableModel.least_hiccups, kCableModel.most_hiccups);
  DefectSearch first(samples, routes, parts, noise);
  const std::array<double, 3> learnt = first.hiccup_rates();
  const auto is_close = [](double a, double b) { return a < 2 * b && b < 2 * a; };
  if (std::ranges::equal(learnt, noise.hiccups, is_close)) return {first.beliefs(), noise.background};
  noise.hiccups = learnt;
  return {DefectSearch(samples, routes, parts, noise).beliefs(), noise.background};
}

}  // namespace muster::diagnosis
