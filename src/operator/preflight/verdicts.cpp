#include "operator/preflight/verdicts.h"

#include <algorithm>

#include "clients/kube/object.h"
#include "formats/doc/fields.h"

namespace muster::preflight {
namespace {

std::string phase_of(const PreflightSummary& summary) {
  if (summary.result == Outcome::kCouldNotTest) return summary.refused ? "Refused" : "CouldNotTest";
  return summary.result == Outcome::kPassed ? "Passed" : "Failed";
}

int gravity_of(const std::string& phase) {
  const Strings order = {"", "Passed", "CouldNotTest", "Refused", "Failed"};
  return static_cast<int>(std::ranges::find(order, phase) - order.begin());
}

/// The check says NODE/POD where a node holds several of the gang's pods.
void add_node(Doc& entry, const std::string& name, const Strings& nodes) {
  if (const std::string node = name.substr(0, name.find('/')); contains(nodes, node)) entry.add("node", node);
}

}  // namespace

std::map<std::string, AttemptVerdict> verdicts_of(const std::vector<Doc>& pods, const std::string& current) {
  const auto weight = [](const CheckRun& run) {
    return std::tuple(gravity_of(phase_of(run.summary)), run.spoke, run.ended);
  };
  std::map<std::string, AttemptVerdict> verdicts;
  for (const Doc& pod : pods) {
    std::optional<CheckRun> run = last_check_run(pod);
    if (!run) continue;
    AttemptVerdict& verdict = verdicts[run->spoke     ? run->summary.attempt
                                       : is_live(pod) ? current
                                                      : "pod-" + kube::uid_of(pod).substr(0, 8)];
    if (verdict.pod == nullptr || weight(*run) > weight(verdict.run)) verdict = {std::move(*run), &pod};
  }
  return verdicts;
}

bool supersedes(const CheckRun& run, const Doc& status) {
  return gravity_of(phase_of(run.summary)) > gravity_of(status["phase"].text()) ||
         run.started > kube::parse_time(status["completionTime"].text()).value_or(Time::max());
}

Doc status_of(const CheckRun& run, const Strings& nodes) {
  const PreflightSummary& summary = run.summary;
  Doc status = Doc::object({{"phase", phase_of(summary)},
                            {"result", name_of(summary.result)},
                            {"blocked", summary.blocked},
                            {"summary", summary.message},
                            {"warnings", to_doc(summary.warnings)},
                            {"omitted", std::clamp(summary.omitted, 0, 1'000'000)},
                            {"groupsTested", std::clamp(summary.groups_tested, 0, 1'000'000'000)},
                            {"rounds", std::clamp(summary.rounds, 0, 1'000'000)},
                            {"startTime", format_time(run.started)},
                            {"completionTime", format_time(run.ended)}});
  for (const Finding& finding : summary.findings) {
    Doc entry = Doc::object({{"kind", name_of(finding.kind)},
                             {"name", finding.name},
                             {"reason", name_of(finding.reason)},
                             {"confidence", std::clamp(finding.confidence, 0.0, 1.0)},
                             {"convicted", finding.convicted},
                             {"groups", to_doc(finding.jobs)},
                             {"message", finding.message}});
    if (!finding.device.empty()) entry.add("device", finding.device);
    if (finding.kind != FindingKind::kGroup) add_node(entry, finding.name, nodes);
    kube::at(status, {"findings"}).push(std::move(entry));
  }
  for (const Untested& untested : summary.untested) {
    Doc entry = to_doc(untested);
    add_node(entry, untested.name, nodes);
    kube::at(status, {"untested"}).push(std::move(entry));
  }
  return status;
}

}  // namespace muster::preflight
