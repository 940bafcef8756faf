#include "features/preflight/health_report.h"

#include <algorithm>

namespace muster::preflight {

nvsentinel::HealthEvent health_of_node(const PreflightSummary& summary, const std::string& node) {
  nvsentinel::HealthEvent event{.node = node,
                                .check = "MusterPreflight",
                                .message = summary.message,
                                .details = {{"gang", summary.gang}},
                                .skip_quarantine = true};
  const auto finding = std::ranges::find(summary.findings, node, &Finding::name);
  if (finding != summary.findings.end()) {
    event.advice = nvsentinel::Advice::kContactSupport;
    event.message = finding->message;
    event.codes = {std::string(name_of(finding->reason))};
    return event;
  }
  // A summary that was shortened may have left this node out.
  const bool cleared = summary.result == Outcome::kFailed && summary.omitted == 0 &&
                       std::ranges::count(summary.untested, node, &Untested::name) == 0;
  event.healthy = cleared || summary.result == Outcome::kPassed;
  if (!event.healthy) event.codes = {"CouldNotTest"};
  return event;
}

}  // namespace muster::preflight
