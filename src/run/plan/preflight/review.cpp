#include "run/plan/preflight/review.h"

#include "run/plan/diagnosis/findings.h"

namespace muster::preflight {
namespace {

using State = CheckProgress::State;
using Grade = Reading::Grade;

bool needs_no_repeat(const Job& job) {
  return job.result->reason == Reason::kWrongData || diagnosis::convicts_by_itself(job);
}

/// A GPU may be busy with the last job's end. A missing library stays missing.
size_t tries_allowed(Reason obstacle) {
  return obstacle == Reason::kGpuBusy ? 3 : obstacle == Reason::kMisconfigured ? 1 : 2;
}

/// A link takes all GPUs, so it cannot tell which of its groups are slow. Their own run can.
void narrow_to_slow_groups(std::vector<CheckProgress>& progress) {
  std::set<std::string> fast;
  for (CheckProgress& one : progress) {
    one.groups_at_fault = one.check->groups;
    if (one.mildest == nullptr || one.mildest->slow_parts.empty() || one.check->role != CheckRole::kGroup)
      continue;
    one.groups_at_fault.clear();
    // Kinds that coincide follow each other in the list, each in the order of the split.
    const auto lanes =
        std::ranges::count(one.mildest->job->result->observation.figures, kGroupBandwidth, &Figure::metric);
    for (int i = 0; i < std::ssize(one.check->groups); ++i) {
      if (contains(one.mildest->slow_parts, "group" + std::to_string(i % std::max<ptrdiff_t>(lanes, 1)))) {
        one.groups_at_fault.push_back(one.check->groups[i]);
      } else {
        fast.insert(one.check->groups[i]);
      }
    }
  }
  for (CheckProgress& one : progress) {
    if (one.check->role == CheckRole::kLink)
      std::erase_if(one.groups_at_fault, [&](const std::string& group) { return fast.contains(group); });
    if (one.groups_at_fault.empty()) one.groups_at_fault = one.check->groups;
  }
}

}  // namespace

Review::Review(const CheckList& all_checks, const Evidence& evidence, Occasion occasion)
    : check_list(all_checks),
      diagnosis(samples_for(check_list, evidence), check_list.layout, check_list.settings, evidence),
      readings(take_readings(diagnosis)) {
  for (const Check& check : check_list.checks) progress.push_back({&check});
  for (const Reading& reading : readings) {
    const Strings& nodes = reading.job->trial.nodes;
    if (const Check* check = check_list.check_of(reading.job->trial))
      progress[check - check_list.checks.data()].readings.push_back(&reading);
    by_job_[reading.job->name] = &reading;
    if (reading.job->result->workload_succeeded) {
      const Duration took = reading.job->result->ended - reading.job->result->started;
      Duration& quickest =
          quickest_.try_emplace({reading.job->trial.cohort, nodes.size()}, took).first->second;
      quickest = std::min(quickest, took);
    }
    if (!reading.vouches || nodes.size() == 1) continue;
    cleared.insert(nodes.begin(), nodes.end());
    if (reading.job->trial.cohort != kLinkCohort) continue;
    for (const std::string& node : nodes) vouched_for_.emplace(node, check_list.on_nvlink(nodes));
  }
  weigh_for(occasion);
}

void Review::weigh_for(Occasion occasion) {
  occasion_ = occasion;
  findings.clear();
  out = diagnosis.evidence.lost_nodes;
  for (CheckProgress& one : progress) {
    one = {.check = one.check, .readings = std::move(one.readings)};
    settle(one);
  }
  narrow_to_slow_groups(progress);
  name_parts();
  spoil_checks();
}

bool Review::others_worked(const Job& failed) const {
  const size_t size = failed.trial.nodes.size();
  const Duration allowed = check_list.workflow.cohorts[failed.trial.cohort].timeout;
  const auto test_of = [&](size_t cohort) { return check_list.workflow.cohorts[cohort].traffic.test; };
  return std::ranges::any_of(quickest_, [&](const auto& entry) {
    const auto [cohort, nodes] = entry.first;
    if (failed.result->reason != Reason::kJobTimedOut)
      return size > 1 ? nodes > 1 : cohort == failed.trial.cohort;
    // A matrix product says nothing of whether NCCL works within a node.
    const bool alike =
        size > 1 ? nodes >= size : nodes == 1 && test_of(cohort) == test_of(failed.trial.cohort);
    return alike && 3 * entry.second < 2 * allowed;
  });
}

bool Review::has_passing_link(const std::string& node, const Strings& group) const {
  return group.size() > 1 && vouched_for_.contains({node, check_list.on_nvlink(group)});
}

/// Among a large gang's many checks, two hiccups in a row do happen. But a run that hangs costs much of the
/// budget, as on GPUs any run may.
size_t Review::runs_needed(const Reading& example) const {
  constexpr double kGrossLoss = 1.5;
  const Reason reason = example.job->result->reason;
  if (reason == Reason::kJobTimedOut || reason == Reason::kWrongData) return 2;
  if (check_list.settings.on_gpus) return occasion_ == Occasion::kLastWord ? 2 : 3;
  return example.slow() && example.loss < kGrossLoss ? 4 : 3;
}

void Review::settle(CheckProgress& one) const {
  const Strings& nodes = one.check->nodes;
  size_t bad_runs = 0;
  bool was_good = false;
  for (const Reading* reading : one.readings) {
    was_good = was_good || reading->grade == Grade::kGood;
    if (!reading->bad()) continue;
    ++bad_runs;
    if (needs_no_repeat(*reading->job)) {
      one.mildest = reading;
      one.state = State::kFailed;
      return;
    }
    if (one.mildest == nullptr || reading->figure >= one.mildest->figure) one.mildest = reading;
  }
  if (was_good) {
    one.state = State::kPassed;
  } else if (bad_runs == 0) {
    if (!one.readings.empty() &&
        one.readings.size() >= tries_allowed(one.readings.back()->job->result->reason))
      one.state = State::kObstructed;
  } else if (one.mildest->slow() && one.mildest->loss < one.mildest->design_loss &&
             std::ranges::all_of(nodes,
                                 [&](const std::string& node) { return has_passing_link(node, nodes); })) {
    one.state = State::kSluggish;
  } else if (bad_runs < runs_needed(*one.mildest)) {
    one.state = State::kSuspect;
  } else if (one.mildest->slow()) {
    one.state =
        nodes.size() > 1 && one.mildest->loss < one.mildest->design_loss ? State::kSluggish : State::kFailed;
  } else {
    const Job& job = *one.mildest->job;
    one.state = job.result->workload_succeeded || others_worked(job) ? State::kFailed : State::kUnclear;
  }
}

bool Review::depends_on(const diagnosis::Case& one) const {
  // A sampled pair's nodes are the job's, but it may never join them.
  const CheckRole last =
      one.part().kind == diagnosis::PartKind::kNode ? CheckRole::kSample : CheckRole::kLink;
  return std::ranges::any_of(one.part().exposures, [&](const diagnosis::Exposure& exposure) {
    const Check* check = check_list.check_of(diagnosis.job_of(exposure.sample).trial);
    return check != nullptr && check->role <= last && one.best->reaches(exposure);
  });
}

std::set<std::string> Review::unfit() const {
  std::set<std::string> nodes = out;
  for (const CheckProgress& one : progress) {
    if (one.check->role == CheckRole::kNode && one.state != State::kPassed) nodes.insert(one.check->nodes[0]);
  }
  std::erase_if(nodes, [&](const std::string& node) { return !check_list.layout.numbers.contains(node); });
  return nodes;
}

/// A node's own check names its GPUs, and a pair is not told from the path between them, so those fail as
/// checks.
bool Review::stops_the_job(const diagnosis::Case& one) const {
  using diagnosis::PartKind;
  const PartKind kind = one.part().kind;
  if (!one.convicted || kind == PartKind::kGpu || kind == PartKind::kPair || !depends_on(one)) return false;
  size_t bad_runs = 0;
  size_t needed = 2;
  for (const int sample : one.shown) {
    if (!reading_of(sample).bad()) continue;
    ++bad_runs;
    if (kind == PartKind::kNode) needed = std::max(needed, runs_needed(reading_of(sample)));
  }
  // With switches unknown, a broken path looks like a node that fails now and then, or only in large groups.
  const bool is_plain = one.best->chance == 1 && one.best->borne < check_list.settings.small;
  return bad_runs >= needed && 2 * bad_runs > one.shown.size() &&
         (is_plain || kind != PartKind::kNode || one.best->family.ending == diagnosis::Ending::kWrongData);
}

void Review::name_parts() {
  const diagnosis::DeviceEvidence devices(diagnosis);
  for (const diagnosis::Case& one : diagnosis.cases) {
    for (Finding& finding :
         stops_the_job(one) ? findings_of(one, diagnosis, devices) : std::vector<Finding>()) {
      // It holds back each run through it that went wrong in its way, whatever else did too.
      for (const diagnosis::Exposure& exposure : one.part().exposures) {
        const Reading& reading = reading_of(exposure.sample);
        if (reading.bad() && reading.reason() == finding.reason && !contains(finding.jobs, reading.job->name))
          finding.jobs.push_back(reading.job->name);
      }
      findings.push_back(std::move(finding));
    }
  }
  add_self_evident(diagnosis, findings);
  std::ranges::stable_sort(findings, natural_less, &Finding::name);
}

void Review::spoil_checks() {
  std::set<std::string> convicted;
  std::set<std::string> explained_jobs;
  for (const Finding& finding : findings) {
    if (check_list.layout.numbers.contains(finding.name)) convicted.insert(finding.name);
    explained_jobs.insert(finding.jobs.begin(), finding.jobs.end());
  }
  // What fails on one node alone needs no locating.
  std::set<std::string> failed_alone;
  for (const CheckProgress& one : progress) {
    const Strings& nodes = one.check->nodes;
    if (nodes.size() == 1 && one.state == State::kFailed) failed_alone.insert(nodes[0]);
    if (nodes.size() == 1 && one.state == State::kObstructed &&
        one.readings.back()->job->result->reason == Reason::kGpuBusy)
      out.insert(nodes[0]);
  }
  for (CheckProgress& one : progress) {
    const Strings& nodes = one.check->nodes;
    const bool holds_culprit = std::ranges::any_of(nodes, [&](const std::string& node) {
      return convicted.contains(node) || (nodes.size() > 1 && failed_alone.contains(node));
    });
    const bool proven = one.state == State::kPassed && (nodes.size() == 1 || one.readings.back()->loss);
    const bool explained = one.troubled() && explained_jobs.contains(one.mildest->job->name);
    if ((holds_culprit && !proven) || explained) one.state = State::kSpoilt;
  }
  out.merge(convicted);
  out.merge(failed_alone);
}

}  // namespace muster::preflight
