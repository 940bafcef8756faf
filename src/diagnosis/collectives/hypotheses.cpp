#include "diagnosis/collectives/hypotheses.h"

#include <array>
#include <cmath>

namespace muster::diagnosis {
namespace {

using Scopes = std::vector<std::pair<Scope, double>>;

Scope from_tiers(Scope paths, int least) {
  Scope scope = 0;
  for (int tiers = least; tiers <= kMostTiers; ++tiers) scope |= at_tiers(paths, tiers);
  return scope;
}

/// The runs that a fault may be confined to, with the share of each. Those that no run has told apart yet
/// are one.
Scopes scopes_of(const Part& part, int tiers) {
  Scopes all = {{kEveryPath, 1}};
  if (part.kind == PartKind::kNode)
    all = {{kEveryPath, kModel.node_everywhere},
           {kThroughNics, kModel.node_nics},
           {only(Path::kNvlink), kModel.one_path}};
  if (part.kind == PartKind::kSetup) {
    all = {{from_tiers(kEveryPath, 0), kModel.setup_everywhere},
           {from_tiers(kThroughNics, 0), kModel.setup_nics},
           {from_tiers(only(Path::kNvlink), 0), kModel.one_path},
           {from_tiers(only(Path::kMixed), 0), kModel.one_path}};
    for (int least = 1; least <= tiers; ++least) all.emplace_back(from_tiers(kEveryPath, least), 1);
  }
  Scope seen = 0;
  for (const Exposure& exposure : part.exposures) seen |= exposure.scope;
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

/// The stresses from which a fault may show: the least of all, and those of anomalous runs. Each comes with
/// the next lower one that the part has met.
std::map<int, int> thresholds_of(const Part& part, Scope scope, const Likelihood& likelihood) {
  std::map<int, bool> met;
  for (const Exposure& exposure : part.exposures) {
    if ((exposure.scope & scope) != 0) met[exposure.stress] |= likelihood.anomalous(exposure.sample);
  }
  std::map<int, int> thresholds;
  int lower = 0;
  for (const auto& [stress, anomalous] : met) {
    if (lower == 0 || anomalous) thresholds[stress] = lower;
    lower = stress;
  }
  return thresholds;
}

bool may_come_and_go(PartKind kind) {
  return kind == PartKind::kNode || kind == PartKind::kGpu || kind == PartKind::kUplink;
}

}  // namespace

double share_needing_more(PartKind kind, int stress) {
  if (stress == 0) return 1;
  switch (kind) {
    case PartKind::kNode:
      return stress == 1 ? kModel.node_stress : kModel.node_size_stress * std::sqrt(2.0 / stress);
    case PartKind::kUplink:
    case PartKind::kCongestion:
      return kModel.uplink_stress / std::sqrt(stress);
    case PartKind::kSetup:
      return kModel.setup_stress / std::pow(stress, 0.25);
    default:
      return 0;
  }
}

HypothesisFramer::HypothesisFramer(std::span<const Sample> samples, const Layout& layout,
                                   const Likelihood& likelihood, const Census& census, bool thorough)
    : samples_(samples), layout_(layout), likelihood_(likelihood), census_(census), thorough_(thorough) {
  for (const Sample& sample : samples) timed_[sample.shape.family()] += sample.figure ? 1 : 0;
  std::set<int> uplinks;
  for (const SwitchSpan& one : layout.switches) {
    if (one.tier == 0 && one.uplink >= 0) uplinks.insert(one.uplink);
  }
  if (uplinks.size() == 1) only_uplink_ = *uplinks.begin();
}

/// The odds of a family's faults on one part: a first guess, moved by the other faults that were found.
double HypothesisFramer::family_odds(const Family& family, double population) const {
  const double intermittent = !may_come_and_go(family.kind) ? 0
                              : thorough_                   ? kModel.intermittent_if_thorough
                                                            : kModel.intermittent;
  const double share = (family.ending == Ending::kRan       ? kModel.slows
                        : family.ending == Ending::kStopped ? kModel.stops
                                                            : kModel.corrupts) *
                       (family.intermittent ? intermittent : 1 - intermittent);
  if (family.kind == PartKind::kSetup) return kModel.setup_odds * share;
  if (family.kind == PartKind::kCongestion) return kModel.congestion_odds;
  if (family.kind == PartKind::kPair) return kModel.pair_odds * share / population;
  const double guess = family.kind == PartKind::kUplink ? kModel.prior_uplinks
                       : may_come_and_go(family.kind)   ? kModel.prior_nodes
                                                        : kModel.prior_switches;
  const auto found = census_.find(family);
  // A fault must not raise its own prior.
  const double others = found == census_.end() ? 0 : std::max(0.0, found->second - 1);
  const double rate = std::min(
      0.5, (share + others / (family.needs_stress ? kModel.node_size_stress : 1)) / (population + guess));
  return rate / (1 - rate);
}

bool HypothesisFramer::can_cause(const Part& part, const Hypothesis& kind, Effect effect) const {
  const bool slows = likelihood_.slows(effect);
  if (part.kind == PartKind::kSetup && slows != (part.index == kDesign)) return false;
  if (part.kind == PartKind::kCongestion)
    return slows && effect <= likelihood_.effect_of(
                                  std::log(1.0 * kind.stress / layout_.switches[part.index].quiet_flows()));
  if (!slows || !only_uplink_) return true;
  // Between the only two leaves no other uplink shows the design, so the size of the loss must tell.
  const bool is_mild = likelihood_.loss(effect) < -std::log(kModel.least_by_design);
  if (part.kind == PartKind::kSetup) return is_mild || (kind.scope & at_tiers(kEveryPath, 0)) != 0;
  return !is_mild || part.kind != PartKind::kUplink || part.index != *only_uplink_;
}

void HypothesisFramer::add_if_worth_weighing(const Part& part, const Hypothesis& hypothesis,
                                             Framed& framed) const {
  double bound = hypothesis.prior;
  int rivals = 1;
  int contradictions = 0;
  for (const Exposure& exposure : part.exposures) {
    if (!hypothesis.reaches(exposure)) continue;
    const Effect effect = hypothesis.effect_in(part, exposure);
    double ratio = likelihood_.of(exposure.sample)[effect];
    const std::vector<Effect>& shown = likelihood_.effects_shown(exposure.sample);
    if (!shown.empty() && shown.back() >= effect) ratio = std::max(ratio, 1.0);
    ratio = hypothesis.chance * ratio + 1 - hypothesis.chance;
    if (ratio < kModel.contradicts && ++contradictions == (part.kind == PartKind::kSetup ? 1 : 3)) return;
    bound = std::min(bound * ratio, 1e200);
    if (!shown.empty()) rivals = std::max(rivals, samples_[exposure.sample].size());
  }
  // Among many rivals each is unlikely, although together they are not.
  if (bound <= kModel.least_odds / (part.kind == PartKind::kPair ? 1.0 * rivals * rivals : rivals)) return;
  framed.hypotheses.push_back(hypothesis);
  framed.bounds.push_back(bound);
}

/// A steady loss that slows all the peers of a run has become their level. The run neither shows nor clears
/// it.
std::vector<bool> HypothesisFramer::unseen_by_peers(const Part& part, const Hypothesis& kind) const {
  std::map<std::pair<int, Path>, size_t> reached;
  for (const Exposure& exposure : part.exposures) {
    const Sample& sample = samples_[exposure.sample];
    if (sample.figure && kind.reaches(exposure)) ++reached[sample.shape.family()];
  }
  std::erase_if(reached, [&](const auto& family) { return family.second < timed_.at(family.first); });
  if (reached.empty()) return {};
  return each_of<bool>(part.exposures, [&](const Exposure& exposure) {
    const Sample& sample = samples_[exposure.sample];
    return sample.figure && sample.own_loss == 0 && reached.contains(sample.shape.family());
  });
}

/// `one` bounds the speed of each run. On an uplink it may also be a capacity, which the flows share.
void HypothesisFramer::add_losses(const Part& part, Hypothesis one, const std::vector<bool>& unseen,
                                  Framed& framed) const {
  const bool is_shared = (part.kind == PartKind::kUplink || part.kind == PartKind::kCongestion) &&
                         std::ranges::max(part.exposures, {}, &Exposure::stress).stress > one.stress;
  const double prior = one.prior;
  for (const bool as_capacity : {false, true}) {
    if (as_capacity && !is_shared) break;
    one.prior = prior * (!is_shared ? 1 : as_capacity ? kModel.lost_capacity : 1 - kModel.lost_capacity);
    one.effects.assign(as_capacity || !unseen.empty() ? part.exposures.size() : 0, one.effect);
    for (size_t i = 0; i < one.effects.size(); ++i) {
      if (as_capacity)
        one.effects[i] = likelihood_.effect_of(likelihood_.loss(one.effect) +
                                               std::log(1.0 * part.exposures[i].stress / one.stress));
      if (!unseen.empty() && unseen[i]) one.effects[i] = kNoEffect;
    }
    add_if_worth_weighing(part, one, framed);
  }
}

void HypothesisFramer::add_effects(const Part& part, double population, Hypothesis kind, double share,
                                   Framed& framed) const {
  constexpr auto kChances = std::to_array<std::pair<double, double>>(
      {{1, 1}, {kModel.often, kModel.often_share}, {kModel.seldom, 1 - kModel.often_share}});
  std::vector<Effect> shown;
  for (const Exposure& exposure : part.exposures) {
    if (!kind.reaches(exposure)) continue;
    for (const Effect effect : likelihood_.effects_shown(exposure.sample)) {
      const auto at = std::ranges::lower_bound(shown, effect);
      if (at == shown.end() || *at != effect) shown.insert(at, effect);
    }
  }
  std::erase_if(shown, [&](Effect effect) { return !can_cause(part, kind, effect); });
  if (shown.empty()) return;
  const std::vector<bool> unseen = unseen_by_peers(part, kind);
  for (const auto& [chance, chance_share] : kChances) {
    if (chance < 1 && !may_come_and_go(part.kind)) break;
    kind.chance = chance;
    double odds = 0;
    for (const Effect effect : shown) {
      const bool slows = likelihood_.slows(effect);
      if (odds == 0 || !slows) {
        const Ending ending = slows                          ? Ending::kRan
                              : effect == likelihood_.stop() ? Ending::kStopped
                                                             : Ending::kWrongData;
        kind.family = {part.kind, ending, chance < 1, kind.borne != 0};
        odds = family_odds(kind.family, population) * share * chance_share;
      }
      kind.effect = effect;
      kind.prior = odds * (slows ? likelihood_.share(effect) : 1);
      if (slows && chance == 1) {
        add_losses(part, kind, unseen, framed);
      } else {
        add_if_worth_weighing(part, kind, framed);
      }
    }
  }
}

std::vector<Hypothesis> HypothesisFramer::frame(const Part& part, double population) const {
  if (std::ranges::none_of(part.exposures,
                           [&](const Exposure& one) { return likelihood_.anomalous(one.sample); }))
    return {};
  Framed framed;
  for (const auto& [scope, scope_share] : scopes_of(part, layout_.tiers)) {
    for (const auto& [stress, borne] : thresholds_of(part, scope, likelihood_)) {
      const double stress_share =
          share_needing_more(part.kind, borne) - share_needing_more(part.kind, stress);
      add_effects(part, population, {scope, stress, borne}, part.weight * scope_share * stress_share, framed);
    }
  }
  // In a huge cluster there is no time for a part's far-fetched hypotheses.
  constexpr double kHuge = 4000;
  if (part.kind != PartKind::kNode || population < kHuge || framed.bounds.empty())
    return std::move(framed.hypotheses);
  const double least = std::ranges::max(framed.bounds) * kModel.least_of_best;
  std::vector<Hypothesis> kept;
  for (size_t i = 0; i < framed.bounds.size(); ++i) {
    if (framed.bounds[i] > least) kept.push_back(std::move(framed.hypotheses[i]));
  }
  return kept;
}

}  // namespace muster::diagnosis
