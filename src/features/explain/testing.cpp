#include "features/explain/testing.h"

#include "base/hostlist.h"
#include "run/engine/verdict.h"

namespace muster::explain {

void weigh_test(const Run& run, Explanation& explanation) {
  const Verdict verdict = judge_run(run);
  explanation.run = run.header.id;
  std::erase_if(explanation.next_steps, [](const std::string& step) { return contains(step, "--test"); });
  Strings cleared;
  for (Suspect& suspect : explanation.suspects) {
    if (!suspect.host || !contains(verdict.standing.passed, *suspect.host)) continue;
    suspect.cleared = true;
    if (!contains(cleared, *suspect.host)) cleared.push_back(*suspect.host);
  }
  std::vector<Suspect> parts;
  std::string result = "The test came to no verdict.";
  for (const WorkflowVerdict& workflow : verdict.workflows) {
    if (const auto& untested = workflow.conclusion.untested; !untested.empty())
      result = fmt::format("{} could not be tested: {}.", untested[0].name, untested[0].message);
    for (const Finding& finding : workflow.conclusion.findings) {
      if (!finding.convicted) continue;
      Suspect& part =
          parts.emplace_back(Suspect{.host = finding.name, .what = "failed the test: " + finding.message});
      if (!finding.device.empty()) part.device = finding.device;
    }
  }
  if (!parts.empty()) result = fmt::format("{} {}.", parts[0].title(), parts[0].what);
  if (parts.empty() && verdict.standing.outcome == Outcome::kPassed)
    result =
        fmt::format("{} tested sound.", brief_hostlist(cleared.empty() ? verdict.standing.passed : cleared));
  explanation.next_steps.push_back(fmt::format("`muster report {}` shows the test{}.", run.header.id,
                                               run.header.simulated ? ", which was simulated" : ""));
  // A faulty part does not excuse a program that is shown to be wrong.
  if (parts.empty() || explanation.cause == Cause::kProgram || explanation.cause == Cause::kSetup) {
    explanation.summary += " " + result;
    return;
  }
  if (explanation.cause == Cause::kUnknown) {
    explanation.notes.insert(explanation.notes.begin(), "By the job's own evidence, " + explanation.summary);
    std::erase_if(explanation.suspects, [](const Suspect& suspect) { return suspect.cleared.has_value(); });
  }
  explanation.cause = Cause::kHardware;
  explanation.summary = result;
  explanation.suspects.insert(explanation.suspects.begin(), parts.begin(), parts.end());
}

}  // namespace muster::explain
