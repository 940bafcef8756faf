#include "run/plan/preflight/uplink_test.h"

#include <algorithm>

#include "run/plan/diagnosis/collisions.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/diagnosis/round.h"

namespace muster::preflight {
namespace {

constexpr const char* kUplinkPurpose = "uplinks";

std::vector<diagnosis::Sample> own_samples(std::span<const diagnosis::Sample> all,
                                           const diagnosis::Layout& layout) {
  std::vector<diagnosis::Sample> own;
  for (const diagnosis::Sample& sample : all) {
    if (sample.job->trial.purpose != kUplinkPurpose) continue;
    own.push_back(read_sample(*sample.job, layout, {}));
    own.back().shape.traffic = sample.shape.traffic;
  }
  relate_samples(own, layout);
  return own;
}

}  // namespace

UplinkTest::UplinkTest(const CheckList& check_list, std::span<const Job> jobs,
                       std::span<const diagnosis::Sample> samples, std::set<std::string> out)
    : out_(std::move(out)),
      evidence_{jobs, out_},
      state_(own_samples(samples, check_list.layout), check_list.layout, check_list.settings, evidence_,
             kLinkCohort) {
  for (const diagnosis::Sample& sample : samples) {
    const Check* check = check_list.check_of(sample.job->trial);
    if (check == nullptr || check->role != CheckRole::kGroup) continue;
    for (const diagnosis::Crossing& crossing : sample.crossings)
      crossed_.insert(check_list.layout.switches[crossing.over].uplink);
  }
  crossed_.erase(-1);
}

bool UplinkTest::is_crossed(const diagnosis::Case& one) const {
  return one.part().kind == diagnosis::PartKind::kUplink && crossed_.contains(one.part().index);
}

std::vector<Trial> UplinkTest::next_round() const {
  constexpr size_t kMostRounds = 7;
  // Of a loss that any crossing may have, a fainter suspicion is not worth keeping a job waiting for.
  constexpr double kWorthARound = 0.02;
  std::set<int> rounds;
  for (const Job& job : evidence_.jobs) {
    if (job.trial.purpose == kUplinkPurpose) rounds.insert(job.round);
  }
  const bool in_doubt = std::ranges::any_of(state_.cases, [&](const diagnosis::Case& one) {
    const diagnosis::Likelihood& likelihood = state_.posterior.likelihood;
    const bool may_be_collision =
        likelihood.slows(one.best->effect) && likelihood.loss(one.best->effect) < diagnosis::kUsualCollision;
    if (!is_crossed(one)) return false;
    return may_be_collision ? one.open && one.probability() > kWorthARound : one.open;
  });
  if (crossed_.empty() || rounds.size() >= kMostRounds) return {};
  diagnosis::Round round(state_);
  if (in_doubt) add_retests(round);
  add_crossings(round);
  if (!round.empty()) add_pairs_within_racks(round);
  std::vector<Trial> trials = std::move(round).take();
  for (Trial& trial : trials) trial.purpose = kUplinkPurpose;
  // A node alone would be taken for its own check.
  std::erase_if(trials, [](const Trial& trial) { return trial.nodes.size() == 1; });
  return trials;
}

std::vector<Finding> UplinkTest::findings(double least_loss) const {
  const diagnosis::DeviceEvidence devices(state_);
  std::vector<Finding> findings;
  for (const diagnosis::Case& one : state_.cases) {
    for (Finding& finding : is_crossed(one) ? findings_of(one, state_, devices) : std::vector<Finding>()) {
      if (!finding.slowdown || finding.slowdown >= diagnosis::slowdown_of(least_loss))
        findings.push_back(std::move(finding));
    }
  }
  return findings;
}

Strings UplinkTest::open_suspects() const {
  Strings suspects;
  for (const diagnosis::Case& one : state_.cases) {
    if (is_crossed(one) && !one.convicted && one.probability() > diagnosis::kTuned.likely)
      suspects.push_back(describe_part(one.part(), state_.layout));
  }
  return suspects;
}

}  // namespace muster::preflight
