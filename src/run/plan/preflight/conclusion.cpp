#include <fmt/core.h>

#include "base/hostlist.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/fleet_speed.h"
#include "run/plan/hints.h"
#include "run/plan/preflight/uplink_test.h"

namespace muster::preflight {
namespace {

using Stage = CheckProgress::State;

std::string subject_of(const CheckProgress& one) {
  if (one.check->role == CheckRole::kNode) return "the node's own check";
  const std::string nodes = compress_hostlist(one.check->nodes);
  if (one.check->role == CheckRole::kSample) return "the pair " + nodes;
  return fmt::format("{} {} {}", brief_groups(one.groups_at_fault),
                     one.check->role == CheckRole::kLink ? "between" : "on",
                     nodes.size() < 100 ? nodes : count_of(one.check->nodes.size(), "node"));
}

std::string trouble_of(const CheckProgress& one) {
  const auto bad_runs = std::ranges::count_if(one.readings, &Reading::bad);
  return fmt::format("{}, in {} of {}: {}", subject_of(one), bad_runs, count_of(one.readings.size(), "run"),
                     one.mildest->describe());
}

/// Only a node's own check tells its GPUs apart. Returns whether `one` did.
bool name_slow_gpus(const CheckProgress& one, Finding& finding) {
  if (one.check->role != CheckRole::kNode || one.mildest->slow_parts.empty() ||
      !std::ranges::all_of(one.readings, &Reading::bad))
    return false;
  finding.kind = FindingKind::kGpu;
  finding.device = join(one.mildest->slow_parts, ",");
  return true;
}

Outcome outcome_of_check(const CheckProgress& one) {
  using enum CheckProgress::State;
  if (one.state == kPassed || one.state == kSluggish) return Outcome::kPassed;
  return one.state == kFailed || (one.state == kSpoilt && !one.readings.empty()) ? Outcome::kFailed
                                                                                 : Outcome::kCouldNotTest;
}

PreflightCheck result_of_check(const CheckProgress& one, const WorkflowSpec& workflow) {
  const CheckTraffic& traffic = workflow.cohorts[one.check->cohort].traffic;
  PreflightCheck result{.kind = traffic.kind,
                        .test = traffic.test,
                        .bytes = traffic.bytes,
                        .groups = one.check->groups,
                        .nodes = one.check->nodes,
                        .result = outcome_of_check(one),
                        .runs = static_cast<int>(one.readings.size())};
  for (const Reading* reading : one.readings) result.figure = std::max(result.figure, reading->figure);
  if (one.troubled() && one.mildest != nullptr) {
    result.bad_job = one.mildest->job->name;
    result.groups_at_fault = one.groups_at_fault;
  }
  return result;
}

class ConclusionWriter {
 public:
  explicit ConclusionWriter(const Review& review) : review_(review) {}

  Conclusion write() {
    for (const Finding& finding : review_.findings) add_part(finding);
    for (const CheckProgress& one : review_.progress) weigh(one);
    weigh_fleet();
    for (const Finding& finding : conclusion_.findings) untested_.erase(finding.name);
    for (auto& [name, node] : untested_) conclusion_.untested.push_back(std::move(node));
    std::ranges::sort(conclusion_.untested, natural_less, &Untested::name);
    add_proven();
    if (!uncompared_.empty()) {
      conclusion_.caveats.emplace_back(kSpeedUnjudged);
      conclusion_.warnings.push_back(fmt::format(
          "no other group is like {}, so it works but its speed is not judged; give it a threshold",
          brief_groups(uncompared_)));
    }
    for (std::string& hint : hints_from_output(review_.check_list.workflow, review_.diagnosis.evidence.jobs))
      conclusion_.warnings.push_back(std::move(hint));
    return std::move(conclusion_);
  }

 private:
  void weigh_fleet() {
    const WorkflowSpec& workflow = review_.check_list.workflow;
    const diagnosis::Assessment& state = review_.diagnosis;
    if (left_uplinks_unloaded(state.layout, state.samples))
      conclusion_.caveats.emplace_back(kUplinksUnloaded);
    for (const std::string& suspect : unsettled_uplinks(review_, diagnosis::kPolicy.notable)) {
      const std::string message = suspect + " may be at fault, but the runs do not settle it";
      for (const std::string& node : state.layout.names)
        untested_.try_emplace(node, Untested{node, Reason::kInconclusive, message});
    }
    // With a threshold the user has said what speed the job needs.
    if (std::ranges::any_of(workflow.cohorts,
                            [](const Cohort& cohort) { return !cohort.thresholds.empty(); }))
      return;
    Conclusion fleet = judge_fleet_speed(workflow, state.evidence.jobs, {});
    for (Untested& node : fleet.untested) untested_.try_emplace(std::string(node.name), std::move(node));
    conclusion_.add({.warnings = std::move(fleet.warnings)});
  }

  /// A node is proven by its own check. Whatever keeps one of its groups from passing has named it.
  void add_proven() {
    conclusion_.proven.emplace();
    for (const CheckProgress& one : review_.progress) {
      if (one.check->role == CheckRole::kNode && one.state == Stage::kPassed)
        conclusion_.proven->push_back(one.check->nodes[0]);
    }
  }

  void add_part(Finding finding) {
    Strings groups;
    for (const CheckProgress& one : review_.progress) {
      if (one.state != Stage::kSpoilt || one.mildest == nullptr) continue;
      if (!contains(one.check->nodes, finding.name) && !contains(finding.jobs, one.mildest->job->name))
        continue;
      if (name_slow_gpus(one, finding)) finding.message += "; " + trouble_of(one);
      groups.insert(groups.end(), one.groups_at_fault.begin(), one.groups_at_fault.end());
      if (!contains(finding.jobs, one.mildest->job->name)) finding.jobs.push_back(one.mildest->job->name);
    }
    if (!groups.empty())
      finding.message = fmt::format("it holds back {}: {}", brief_groups(groups), finding.message);
    conclusion_.findings.push_back(std::move(finding));
  }

  void add_failed(const CheckProgress& one) {
    const Reading& example = *one.mildest;
    const bool alone = one.check->nodes.size() == 1;
    Finding finding{.kind = alone ? FindingKind::kNode : FindingKind::kGroup,
                    .name = alone ? one.check->nodes[0] : one.groups_at_fault[0],
                    .reason = example.reason(),
                    .confidence = review_.check_list.settings.confidence,
                    .convicted = alone,
                    .message = trouble_of(one)};
    finding.slowdown = example.slowdown();
    name_slow_gpus(one, finding);
    const auto [place, is_new] = named_.try_emplace(finding.name, conclusion_.findings.size());
    if (is_new) conclusion_.findings.push_back(std::move(finding));
    for (const Reading* reading : one.readings)
      conclusion_.findings[place->second].jobs.push_back(reading->job->name);
    if (!alone)
      leave_untested(one, Reason::kGroupFailed,
                     "no part could be blamed for the failure of " + subject_of(one));
  }

  void leave_untested(const CheckProgress& one, Reason reason, const std::string& message) {
    for (const std::string& node : one.check->nodes) {
      if (reason == Reason::kGroupFailed && one.state == Stage::kSpoilt && review_.cleared.contains(node))
        continue;
      untested_.try_emplace(node, Untested{node, reason, message});
    }
  }

  void weigh(const CheckProgress& one) {
    if (one.check->role == CheckRole::kControl) return;
    conclusion_.checks.push_back(result_of_check(one, review_.check_list.workflow));
    if (one.check->role == CheckRole::kSample &&
        (one.state == Stage::kFailed || one.state == Stage::kSluggish))
      return conclusion_.warnings.push_back(trouble_of(one) + "; the job may not join these two");
    switch (one.state) {
      case Stage::kPassed:
        return note_passed(one);
      case Stage::kFailed:
        return add_failed(one);
      case Stage::kSpoilt:
        return leave_untested(one, Reason::kGroupFailed, "its groups hold a part that failed");
      case Stage::kSluggish:
        // On CPUs one slow run is everyday noise.
        if (!review_.check_list.settings.on_gpus && one.readings.size() == 1) return;
        return conclusion_.warnings.push_back(trouble_of(one) +
                                              "; no part stands out, so it may be the network's design");
      case Stage::kSuspect:
        return leave_untested(one, Reason::kInconclusive,
                              "there was no time to confirm this: " + trouble_of(one));
      case Stage::kUnclear:
        return leave_untested(one, Reason::kCommonCause,
                              "no run like it worked, so the set-up or the budget may be the cause: " +
                                  one.mildest->describe());
      default:
        break;
    }
    const bool lacks_member = std::ranges::any_of(
        one.check->nodes, [&](const std::string& node) { return review_.out.contains(node); });
    if (!one.readings.empty() && (!lacks_member || one.check->nodes.size() == 1))
      return leave_untested(one, one.readings.back()->job->result->reason, one.readings.back()->describe());
    leave_untested(one, Reason::kNotReached,
                   lacks_member ? "its groups hold a node that could not be tested"
                                : "the check ended before its groups had run");
  }

  void note_passed(const CheckProgress& one) {
    if (one.mildest != nullptr && !one.mildest->slow())
      conclusion_.warnings.push_back(trouble_of(one) + "; it then passed");
    const Check& check = *one.check;
    if (check.role != CheckRole::kGroup || check.nodes.size() == 1 || one.readings.back()->loss) return;
    const bool has_threshold = !review_.check_list.workflow.cohorts[check.cohort].thresholds.empty();
    if (has_threshold || review_.cleared.contains(check.nodes[0])) return;
    uncompared_.insert(uncompared_.end(), check.groups.begin(), check.groups.end());
  }

  const Review& review_;
  Conclusion conclusion_;
  std::map<std::string, size_t> named_;
  std::map<std::string, Untested> untested_;
  Strings uncompared_;
};

}  // namespace

Conclusion conclude(const Review& review) { return ConclusionWriter(review).write(); }

}  // namespace muster::preflight
