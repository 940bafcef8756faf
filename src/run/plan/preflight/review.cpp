#include "run/plan/preflight/review.h"

#include "run/plan/diagnosis/findings.h"
#include "run/plan/preflight/shadows.h"

namespace muster::preflight {
namespace {

using State = CheckProgress::State;
using Grade = Reading::Grade;

/// An uplink that is somewhat slow, and only when several groups share it, may have been built that way.
bool may_be_design(const Finding& finding, const diagnosis::Assessment& state) {
  if (finding.kind != FindingKind::kUplink || finding.reason != Reason::kSlow ||
      finding.slowdown >= 1 - 1 / kDesignLoss)
    return false;
  const int uplink =
      std::ranges::find(state.layout.switches, finding.name, &diagnosis::SwitchSpan::name)->uplink;
  return std::ranges::any_of(state.cases, [&](const diagnosis::Case& one) {
    return one.part().kind == diagnosis::PartKind::kUplink && one.part().index == uplink &&
           one.best->borne > 0;
  });
}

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
      readings(take_readings(check_list, diagnosis)),
      out(evidence.lost_nodes),
      occasion_(occasion) {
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
  for (CheckProgress& one : progress) settle(one);
  narrow_to_slow_groups(progress);
  blame_parts();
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

/// The diagnosis finds losses far smaller than those that are worth stopping a job for, and weighs runs that
/// only locate a fault like any other.
bool Review::is_borne_out(const Finding& finding) const {
  size_t bad_runs = 0;
  size_t needed = 2;
  bool troubles_a_check = false;
  for (const std::string& job : finding.jobs) {
    const Reading& reading = *by_job_.at(job);
    if (diagnosis::convicts_by_itself(*reading.job)) return true;
    // With switches unknown, a broken path looks like a node that fails now and then.
    const bool excused =
        finding.reason != Reason::kWrongData && has_passing_link(finding.name, reading.job->trial.nodes);
    const bool all_hang = reading.job->trial.nodes.size() == 1 &&
                          reading.job->result->reason == Reason::kJobTimedOut && !others_worked(*reading.job);
    if (!reading.bad() || excused || all_hang) continue;
    ++bad_runs;
    needed = std::max(needed, runs_needed(reading));
    const Check* check = check_list.check_of(reading.job->trial);
    troubles_a_check = troubles_a_check || (check != nullptr && check->role != CheckRole::kControl &&
                                            progress_of(*check).troubled());
  }
  // A pair is not told from the path between them, so it is reported as its group.
  return troubles_a_check && finding.kind != FindingKind::kPair && bad_runs >= needed;
}

/// A faulty uplink accounts for each run across it that went wrong in its way.
void Review::add_bad_crossings(Finding& uplink) const {
  const auto is_it = [&](const diagnosis::Crossing& crossing) {
    return check_list.layout.switches[crossing.over].name == uplink.name;
  };
  for (const diagnosis::Sample& sample : diagnosis.samples) {
    const Reading& reading = *by_job_.at(sample.job->name);
    if (reading.bad() && reading.reason() == uplink.reason && std::ranges::any_of(sample.crossings, is_it) &&
        !contains(uplink.jobs, sample.job->name))
      uplink.jobs.push_back(sample.job->name);
  }
}

void Review::blame_parts() {
  std::set<std::string> convicted;
  std::set<std::string> explained_jobs;
  std::vector<Finding> named = diagnosis::list_findings(diagnosis);
  std::erase_if(named, [&](const Finding& finding) {
    return !is_borne_out(finding) || may_be_design(finding, diagnosis);
  });
  replace_shadows(named, diagnosis, readings);
  std::set<std::string> unfit = out;
  for (const Finding& finding : named) unfit.insert(finding.name);
  for (const CheckProgress& one : progress) {
    if (one.check->role == CheckRole::kNode && one.state != State::kPassed) unfit.insert(one.check->nodes[0]);
  }
  uplink_test.emplace(check_list, diagnosis.evidence.jobs, diagnosis.samples, std::move(unfit));
  // Pairs by themselves tell uplinks apart better than the job's mixed traffic does.
  if (std::vector<Finding> uplinks = uplink_test->findings(stopping_loss(diagnosis)); !uplinks.empty()) {
    std::erase_if(named, [](const Finding& finding) { return finding.kind == FindingKind::kUplink; });
    std::ranges::move(uplinks, std::back_inserter(named));
  }
  for (Finding& finding : named) {
    if (check_list.layout.numbers.contains(finding.name)) convicted.insert(finding.name);
    if (finding.kind == FindingKind::kUplink) add_bad_crossings(finding);
    explained_jobs.insert(finding.jobs.begin(), finding.jobs.end());
    findings.push_back(std::move(finding));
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
