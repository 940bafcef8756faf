#include "run/plan/preflight/uplink_test.h"

#include <algorithm>

#include "diagnosis/collectives/collisions.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/diagnosis/round.h"

namespace muster::preflight {
namespace {

/// Whether it is of an uplink that the job crosses, and pairs could settle it.
bool is_for_pairs(const diagnosis::Case& one, const Review& review) {
  return one.part().kind == diagnosis::PartKind::kUplink && review.depends_on(one) &&
         (one.best->borne == 0 ||
          one.best->stress <= review.check_list.layout.switches[one.part().index].quiet_flows());
}

bool loses_less(const diagnosis::Case& one, const Review& review, double loss) {
  const diagnosis::Likelihood& likelihood = review.diagnosis.posterior.likelihood;
  return likelihood.slows(one.best->effect) && likelihood.loss(one.best->effect) < loss;
}

}  // namespace

std::vector<Trial> next_uplink_round(const Review& review) {
  constexpr size_t kMostRounds = 10;
  // Of a loss that any crossing may have, a fainter suspicion is not worth keeping a job waiting for.
  constexpr double kWorthARound = 0.02;
  const diagnosis::Assessment& state = review.diagnosis;
  std::set<int> rounds;
  for (const Job& job : state.evidence.jobs) {
    if (job.trial.purpose == kUplinkPurpose) rounds.insert(job.round);
  }
  const bool crosses = std::ranges::any_of(state.samples, [&](const diagnosis::Sample& sample) {
    const Check* check =
        sample.crossings.empty() ? nullptr : review.check_list.check_of(state.job_of(sample).trial);
    return check != nullptr && check->role == CheckRole::kGroup;
  });
  if (!crosses || rounds.size() >= kMostRounds) return {};
  diagnosis::Round round(state);
  for (const std::string& node : review.unfit()) round.reserve(state.layout.numbers.at(node));
  std::vector<const diagnosis::Case*> in_doubt;
  for (const diagnosis::Case& one : state.cases) {
    if (one.open && is_for_pairs(one, review) &&
        (one.probability() > kWorthARound || !loses_less(one, review, diagnosis::kUsualCollision)))
      in_doubt.push_back(&one);
  }
  add_uplink_retests(round, in_doubt);
  add_crossings(round);
  if (!round.empty()) add_pairs_within_racks(round);
  std::vector<Trial> trials = std::move(round).take();
  for (Trial& trial : trials) trial.purpose = kUplinkPurpose;
  return trials;
}

Strings unsettled_uplinks(const Review& review, double probability) {
  Strings suspects;
  for (const diagnosis::Case& one : review.diagnosis.cases) {
    if (!one.convicted && one.probability() > probability && is_for_pairs(one, review) &&
        !loses_less(one, review, stopping_loss(review.diagnosis)))
      suspects.push_back(describe_part(one.part(), review.check_list.layout));
  }
  return suspects;
}

}  // namespace muster::preflight
