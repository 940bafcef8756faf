#include "features/preflight/result.h"

#include <fmt/core.h>

#include <set>
#include <unordered_set>

#include "formats/doc/fields.h"
#include "model/groups/crossings.h"
#include "run/engine/verdict.h"
#include "run/plan/fleet_speed.h"

namespace muster::preflight {
namespace {

/// People know their groups, and not the jobs that tested them.
void name_groups_for_jobs(const std::vector<PreflightCheck>& checks, Finding& finding) {
  std::set<std::string> groups;
  for (const PreflightCheck& check : checks) {
    if (!check.bad_job.empty() && contains(finding.jobs, check.bad_job))
      groups.insert(check.groups_at_fault.begin(), check.groups_at_fault.end());
  }
  finding.jobs.assign(groups.begin(), groups.end());
  std::ranges::sort(finding.jobs, natural_less);
}

std::string headline_of_check(const PreflightSummary& summary, const Run& run) {
  if (summary.result == Outcome::kPassed)
    return fmt::format("{} and {} passed", count_of(nodes_of(run).size(), "node"),
                       count_of(summary.groups_tested, "group"));
  if (summary.result == Outcome::kFailed) {
    Strings parts;
    Strings groups;
    for (const Finding& finding : summary.findings) {
      if (finding.kind != FindingKind::kGroup && !contains(parts, finding.name))
        parts.push_back(finding.name);
      groups.insert(groups.end(), finding.jobs.begin(), finding.jobs.end());
    }
    if (parts.empty()) return fmt::format("{} failed, and no one part could be blamed", brief_groups(groups));
    return fmt::format("{} {} at fault{}", brief_list(parts), parts.size() == 1 ? "is" : "are",
                       groups.empty() ? "" : ", in " + brief_groups(groups));
  }
  if (summary.untested.empty()) return run.status.halt ? run.status.halt->message : "no node could be tested";
  // The first cause that is not merely the consequence of another.
  const Untested& first = *std::ranges::min_element(summary.untested, {}, [](const Untested& node) {
    return node.reason == Reason::kNotReached || node.reason == Reason::kGroupFailed;
  });
  Strings alike;
  for (const Untested& node : summary.untested) {
    if (node.message == first.message) alike.push_back(node.name);
  }
  return fmt::format("{}: {}", brief_list(alike), first.message);
}

}  // namespace

PreflightResult result_of(const Run& run, const PreflightSettings& settings,
                          const std::map<std::string, std::string>& hosts) {
  const Workflow& workflow = run.workflows.at(0);
  Verdict verdict = judge_run(run);
  Conclusion& conclusion = verdict.workflows[0].conclusion;
  PreflightResult result{
      .summary = {.result = verdict.standing.outcome,
                  .findings = std::move(conclusion.findings),
                  .untested = std::move(conclusion.untested),
                  .warnings = run.header.warnings,
                  .rounds = workflow.jobs.empty() ? 0 : workflow.jobs.back().round,
                  .took = run.status.ended.value_or(run.header.started) - run.header.started},
      .checks = std::move(conclusion.checks),
      .simulated = run.header.simulated};
  PreflightSummary& summary = result.summary;
  if (run.status.halt && run.status.halt->reason == Reason::kDeadlineExceeded)
    summary.warnings.push_back(fmt::format("the budget of {} ran out", format_duration(settings.budget)));
  for (const Strings& more : {run.status.warnings, conclusion.warnings})
    summary.warnings.insert(summary.warnings.end(), more.begin(), more.end());

  std::unordered_set<std::string_view> groups;
  for (const PreflightCheck& check : result.checks) {
    if (check.result != Outcome::kCouldNotTest) groups.insert(check.groups.begin(), check.groups.end());
  }
  summary.groups_tested = static_cast<int>(groups.size());
  const auto name_host = [&](std::string& name) {
    if (const auto host = hosts.find(name); host != hosts.end()) name = host->second;
  };
  for (Finding& finding : summary.findings) {
    name_groups_for_jobs(result.checks, finding);
    name_host(finding.name);
  }
  for (Untested& node : summary.untested) name_host(node.name);
  summary.message = headline_of_check(summary, run);
  for (const std::string& caveat : summary.result == Outcome::kPassed ? conclusion.caveats : Strings())
    summary.message += "; " + caveat;
  if (workflow.spec.played) summary.message += std::string("; ") + kNodesPlayed;
  apply_policy(settings, summary);
  return result;
}

MembersMissing::MembersMissing(const Strings& names, const std::string& cause)
    : CouldNotTest(fmt::format("{}: {}", brief_list(names), cause)) {
  std::vector<Untested> members;
  members.reserve(names.size());
  for (const std::string& name : names) members.push_back({name, Reason::kNotReady, cause});
  members_ = std::make_shared<const std::vector<Untested>>(std::move(members));
}

PreflightResult result_of(const std::exception& error, const PreflightSettings& settings) {
  PreflightSummary summary{.refused = dynamic_cast<const InvalidInput*>(&error) != nullptr,
                           .message = error.what()};
  if (const auto* missing = dynamic_cast<const MembersMissing*>(&error))
    summary.untested = missing->members();
  apply_policy(settings, summary);
  return {std::move(summary)};
}

Doc result_as_json(const PreflightResult& result) {
  const PreflightSummary& summary = result.summary;
  Doc doc = to_doc(summary);
  doc.erase("message");
  doc.add("summary", summary.message);
  doc.add("simulated", result.simulated);
  Doc findings = Doc::array();
  for (const Finding& finding : summary.findings) {
    Doc& item = findings.push(to_doc(finding));
    item.erase("jobs");
    item.add("groups", to_doc(finding.jobs));
  }
  doc.set("findings", std::move(findings));
  doc.add("checks", to_doc(result.checks));
  return doc;
}

}  // namespace muster::preflight
