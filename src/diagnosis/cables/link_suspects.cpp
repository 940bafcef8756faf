#include "diagnosis/cables/link_suspects.h"

#include <algorithm>
#include <cmath>

namespace muster::diagnosis {
namespace {

constexpr Scope kLosses = 1;
constexpr Scope kRates = 2;
constexpr Scope kOwnEvidence = 4;

/// Each with its share as its prior.
const std::vector<Hypothesis>& all_defects() {
  static const auto all = [] {
    std::vector<Hypothesis> defects = {{.scope = kOwnEvidence, .effect = 1, .prior = kModel.silent_share}};
    const auto add = [&](Scope scope, size_t place, double share, size_t sizes) -> Hypothesis& {
      return defects.emplace_back(Hypothesis{.scope = scope | kOwnEvidence,
                                             .effect = static_cast<Effect>(place + 1),
                                             .prior = share / static_cast<double>(sizes)});
    };
    for (size_t i = 0; i < kModel.losses.size(); ++i) {
      add(kLosses, i, kModel.steady_share, kModel.losses.size());
      add(kLosses, i, kModel.under_load_share, kModel.losses.size()).family.needs_stress = true;
    }
    for (const int i : kModel.intermittent_losses)
      add(kLosses, i, kModel.intermittent_share, kModel.intermittent_losses.size()).chance =
          kModel.intermittent_chance;
    for (size_t i = 0; i < kModel.capacities.size(); ++i)
      add(kRates, i, kModel.capacity_share, kModel.capacities.size());
    return defects;
  }();
  return all;
}

Exposure exposure_in(const PathSample& sample, int number, float chance) {
  if (sample.kind == PathSample::Kind::kOwn) return {number, 0, kOwnEvidence};
  return {number, 0, sample.kind == PathSample::Kind::kLoss ? kLosses : kRates, chance, sample.load};
}

/// For each part, whether a defect of it could explain much.
std::vector<bool> find_suspected(std::span<const PathSample> samples, const RoutePool& routes, size_t parts,
                                 SampleOdds& odds) {
  // No defect explains so few of the many samples that cross a switch, and weighing them all would take long.
  constexpr float kManySamples = 100;
  constexpr float kLeastShare = 0.03F;
  std::vector<float> crossed(parts);
  std::vector<float> bad(parts);
  for (const PathSample& sample : samples) {
    const bool anomalous = SampleOdds::may_be_anomalous(sample) && odds.ratios(sample).anomalous;
    routes.for_each(sample.route, [&](const Passage& at) {
      crossed[at.part] += at.chance;
      if (anomalous) bad[at.part] += sample.kind == PathSample::Kind::kOwn ? HUGE_VALF : at.chance;
    });
  }
  std::vector<bool> suspected(parts);
  for (size_t part = 0; part < parts; ++part)
    suspected[part] =
        bad[part] > 0 && (crossed[part] <= kManySamples || bad[part] >= kLeastShare * crossed[part]);
  return suspected;
}

Part both_directions(const Part& one, const Part& other) {
  Part cable{PartKind::kCable, one.index, other.index, kModel.cable_weight};
  std::ranges::set_union(one.exposures, other.exposures, std::back_inserter(cable.exposures), {},
                         &Exposure::sample, &Exposure::sample);
  return cable;
}

/// None if no defect could be likelier than before, even where other faults excuse all that they can.
std::vector<Hypothesis> frame_defects(const Part& part, double prior, std::span<const SampleRatios> ratios) {
  // A defect that adds less to the part's odds, as a share of its prior, is left out.
  constexpr double kLeastSupport = 0.003;
  std::vector<Hypothesis> kept;
  double support = 0;
  for (const Hypothesis& defect : all_defects()) {
    double gain = defect.prior;
    double loss = 1;
    bool explains = false;
    for (const Exposure& exposure : part.exposures) {
      if (!defect.reaches(exposure)) continue;
      const auto [of, anomalous, hidden] = ratios[exposure.sample];
      const double ratio = 1 + defect.chance_in(exposure) * (of[defect.effect] - 1);
      explains = explains || (anomalous && ratio > 1);
      if (ratio > 1) gain *= ratio;
      if (ratio < 1 && !anomalous) loss *= ratio;
    }
    // With thousands of samples either product may leave the range of a double.
    const double bound = std::isinf(gain) ? gain : gain * loss;
    if (!explains || bound < kLeastSupport) continue;
    support += bound;
    kept.emplace_back(defect).prior *= prior * part.weight;
  }
  return support > 1 ? std::move(kept) : std::vector<Hypothesis>();
}

}  // namespace

LinkSuspects::LinkSuspects(std::span<const PathSample> samples, const RoutePool& routes,
                           std::span<const PartPrior> parts, SampleOdds& odds)
    : prior(std::max(kModel.least_prior, 1 / (kModel.prior_links + static_cast<double>(parts.size())))) {
  const std::vector<bool> suspected = find_suspected(samples, routes, parts.size(), odds);
  std::vector<int> places(parts.size(), -1);
  for (PartId part = 0; part < std::ssize(parts); ++part) {
    if (!suspected[part]) continue;
    places[part] = static_cast<int>(crossed.size());
    crossed.push_back(parts[part].is_switch ? Part{PartKind::kSwitch, part, 0, kModel.switch_weight}
                                            : Part{PartKind::kLink, part});
  }
  for (int i = 0; i < std::ssize(samples) && !crossed.empty(); ++i) {
    routes.for_each(samples[i].route, [&](const Passage& at) {
      if (!suspected[at.part]) return;
      if (sources.empty() || sources.back() != i) {
        sources.push_back(i);
        ratios.push_back(odds.ratios(samples[i]));
      }
      crossed[places[at.part]].exposures.push_back(
          exposure_in(samples[i], static_cast<int>(sources.size()) - 1, at.chance));
    });
  }
  const auto consider = [&](const Part& part) {
    if (auto hypotheses = frame_defects(part, prior, ratios); !hypotheses.empty())
      suspects.push_back({part, std::move(hypotheses)});
  };
  for (const Part& part : crossed) {
    consider(part);
    if (const PartId twin = parts[part.index].twin; twin > part.index && suspected[twin])
      consider(both_directions(part, crossed[places[twin]]));
  }
}

Defect defect_of(const Hypothesis& hypothesis) {
  const auto place = static_cast<size_t>(hypothesis.effect - 1);
  return {.loss = (hypothesis.scope & kLosses) != 0 ? kModel.losses.at(place) : 0,
          .capacity = (hypothesis.scope & kRates) != 0 ? kModel.capacities.at(place) : 1,
          .needs_load = hypothesis.family.needs_stress,
          .chance = hypothesis.chance};
}

}  // namespace muster::diagnosis
