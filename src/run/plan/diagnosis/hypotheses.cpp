#include "run/plan/diagnosis/hypotheses.h"

#include <array>
#include <cmath>

namespace muster::diagnosis {
namespace {

using Scopes = std::vector<std::pair<Paths, double>>;

/// The paths that a fault may be confined to, with the share of each. Those that no run has told apart yet
/// are one.
Scopes scopes_of(const Part& part) {
  Scopes all = {{kEveryPath, 1}};
  if (part.kind == PartKind::kNode)
    all = {{kEveryPath, kTuned.node_everywhere},
           {kThroughNics, kTuned.node_nics},
           {only(Path::kNvlink), kTuned.one_path}};
  if (part.kind == PartKind::kSetup && part.index == 0)
    all = {{kEveryPath, kTuned.setup_everywhere},
           {kThroughNics, kTuned.setup_nics},
           {only(Path::kNvlink), kTuned.one_path},
           {only(Path::kMixed), kTuned.one_path}};
  Paths seen = 0;
  for (const Exposure& exposure : part.exposures) seen |= exposure.path;
  Scopes merged;
  for (const auto& scope : all) {
    const auto same = std::ranges::find_if(
        merged, [&](const auto& one) { return (one.first & seen) == (scope.first & seen); });
    if (same == merged.end()) {
      merged.push_back(scope);
    } else {
      *same = {same->first | scope.first, same->second + scope.second};
    }
  }
  return merged;
}

/// The odds of a family's faults on one part: a first guess, moved by the other faults that were found.
double family_odds(const Family& family, double population, const Census& census, bool thorough) {
  constexpr double kStressShare = 0.15;
  const double intermittent = family.kind > PartKind::kUplink ? 0
                              : thorough                      ? kTuned.intermittent_if_thorough
                                                              : kTuned.intermittent;
  const double share = (family.ending == Ending::kRan       ? kTuned.slows
                        : family.ending == Ending::kStopped ? kTuned.stops
                                                            : kTuned.corrupts) *
                       (family.intermittent ? intermittent : 1 - intermittent);
  if (family.kind == PartKind::kSetup) return kTuned.setup_odds * share;
  if (family.kind == PartKind::kPair) return kTuned.pair_odds * share / population;
  // The guess counts for as much as seeing one fault among this many parts.
  const double guess = family.kind == PartKind::kNode ? 100 : family.kind == PartKind::kUplink ? 50 : 300;
  const auto found = census.find(family);
  // A fault must not raise its own prior.
  const double others = found == census.end() ? 0 : std::max(0.0, found->second - 1);
  const double rate =
      std::min(0.5, (share + others / (family.needs_stress ? kStressShare : 1)) / (population + guess));
  return rate / (1 - rate);
}

/// Its odds if other faults excuse all that they can, or 0 if even those are not worth weighing.
double best_odds(const Hypothesis& hypothesis, const Part& part, std::span<const Sample> samples,
                 const Likelihood& likelihood) {
  double bound = hypothesis.prior;
  int rivals = 1;
  int contradictions = 0;
  for (const Exposure& exposure : part.exposures) {
    if (!hypothesis.reaches(exposure)) continue;
    double ratio = likelihood.of(exposure.sample)[hypothesis.effect];
    const std::vector<Effect>& shown = likelihood.effects_shown(exposure.sample);
    if (!shown.empty() && shown.back() >= hypothesis.effect) ratio = std::max(ratio, 1.0);
    ratio = hypothesis.chance * ratio + 1 - hypothesis.chance;
    if (ratio < kTuned.contradicts && ++contradictions == (part.kind == PartKind::kSetup ? 1 : 3)) return 0;
    bound = std::min(bound * ratio, 1e200);
    if (!shown.empty()) rivals = std::max(rivals, samples[exposure.sample].size());
  }
  // Among many rivals each is unlikely, although together they are not.
  return bound > kTuned.least_odds / (part.kind == PartKind::kPair ? 1.0 * rivals * rivals : rivals) ? bound
                                                                                                     : 0;
}

/// The stresses from which a fault may show: the least of all, and those of anomalous runs. Each comes with
/// the next lower one that the part has met.
std::map<int, int> thresholds_of(const Part& part, Paths paths, const Likelihood& likelihood) {
  std::map<int, bool> met;
  for (const auto& [sample, stress, path] : part.exposures) {
    if ((path & paths) != 0) met[stress] |= likelihood.anomalous(sample);
  }
  std::map<int, int> thresholds;
  int lower = 0;
  for (const auto& [stress, anomalous] : met) {
    if (lower == 0 || anomalous) thresholds[stress] = lower;
    lower = stress;
  }
  return thresholds;
}

}  // namespace

double share_needing_more(PartKind kind, int stress) {
  if (stress == 0) return 1;
  switch (kind) {
    case PartKind::kNode:
      return stress == 1 ? kTuned.node_stress : kTuned.node_size_stress * std::sqrt(2.0 / stress);
    case PartKind::kUplink:
      return kTuned.uplink_stress / std::sqrt(stress);
    case PartKind::kSetup:
      return kTuned.setup_stress / std::pow(stress, 0.25);
    default:
      return 0;
  }
}

std::vector<Hypothesis> frame_hypotheses(const Part& part, double population, std::span<const Sample> samples,
                                         const Likelihood& likelihood, const Census& census, bool thorough) {
  constexpr auto kChances = std::to_array<std::pair<double, double>>({{1, 1}, {0.55, 0.65}, {0.2, 0.35}});
  if (std::ranges::none_of(part.exposures,
                           [&](const Exposure& one) { return likelihood.anomalous(one.sample); }))
    return {};
  std::vector<Hypothesis> hypotheses;
  std::vector<double> bounds;
  for (const auto& [paths, scope_share] : scopes_of(part)) {
    for (const auto& [stress, borne] : thresholds_of(part, paths, likelihood)) {
      Hypothesis one{.paths = paths, .stress = stress, .borne = borne};
      std::vector<Effect> shown;
      for (const Exposure& exposure : part.exposures) {
        if (!one.reaches(exposure)) continue;
        for (const Effect effect : likelihood.effects_shown(exposure.sample)) {
          const auto at = std::ranges::lower_bound(shown, effect);
          if (at == shown.end() || *at != effect) shown.insert(at, effect);
        }
      }
      const double share = part.weight * scope_share *
                           (share_needing_more(part.kind, borne) - share_needing_more(part.kind, stress));
      for (const auto& [chance, chance_share] : kChances) {
        if (chance < 1 && part.kind > PartKind::kUplink) break;
        one.chance = chance;
        double odds = 0;
        for (const Effect effect : shown) {
          const bool slows = likelihood.slows(effect);
          if (slows &&
              (likelihood.loss(effect) > part.greatest_loss || likelihood.loss(effect) < part.least_loss))
            continue;
          if (odds == 0 || !slows) {
            const Ending ending = slows                         ? Ending::kRan
                                  : effect == likelihood.stop() ? Ending::kStopped
                                                                : Ending::kWrongData;
            one.family = {
                .kind = part.kind, .ending = ending, .intermittent = chance < 1, .needs_stress = borne != 0};
            odds = family_odds(one.family, population, census, thorough) * share * chance_share;
          }
          one.effect = effect;
          one.prior = odds * (slows ? likelihood.share(effect) : 1);
          if (const double bound = best_odds(one, part, samples, likelihood); bound > 0) {
            hypotheses.push_back(one);
            bounds.push_back(bound);
          }
        }
      }
    }
  }
  // In a huge cluster there is no time for a part's far-fetched hypotheses.
  constexpr double kHuge = 4000;
  if (part.kind != PartKind::kNode || population < kHuge || bounds.empty()) return hypotheses;
  const double least = std::ranges::max(bounds) * kTuned.least_of_best;
  std::vector<Hypothesis> kept;
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (bounds[i] > least) kept.push_back(hypotheses[i]);
  }
  return kept;
}

}  // namespace muster::diagnosis
