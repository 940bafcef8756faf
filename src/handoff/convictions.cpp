#include "handoff/convictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace muster {
namespace {

bool singles_out_a_node(const Finding& finding, const Cluster& cluster) {
  return finding.convicted && !finding.indistinguishable && finding.reason != Reason::kNodeMissing &&
         contains({"node", "gpu", "nic", "nvlink"}, finding.kind) && cluster.find(finding.name) != nullptr;
}

bool would_show(const WorkflowSpec& workflow, const std::string& node, Reason reason) {
  const bool has_threshold = std::ranges::any_of(workflow.cohorts, [&](const Cohort& cohort) {
    return !cohort.thresholds.empty() && std::ranges::any_of(cohort.domains, [&](const Domain& domain) {
      return contains(domain.nodes, node);
    });
  });
  if (reason == Reason::kSlow) return workflow.scale == Scale::kDiagnose;
  return reason != Reason::kValidationFailed || has_threshold;
}

std::vector<Conviction> most_confident(const Run& run, const Verdict& verdict, bool by_category) {
  std::vector<Conviction> all;
  for (size_t i = 0; i < run.workflows.size() && !run.header.simulated; ++i) {
    for (const Finding& finding : verdict.workflows[i].conclusion.findings) {
      if (singles_out_a_node(finding, run.cluster)) all.push_back({finding, run.workflows[i].spec.category});
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const Conviction& one) { return one.finding.confidence; });
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Conviction> first;
  for (Conviction& conviction : all) {
    if (seen.emplace(conviction.finding.name, by_category ? conviction.category : "").second)
      first.push_back(std::move(conviction));
  }
  return first;
}

}  // namespace

std::vector<Conviction> convictions(const Run& run, const Verdict& verdict) {
  return most_confident(run, verdict, false);
}

std::vector<Conviction> convictions_by_category(const Run& run, const Verdict& verdict) {
  return most_confident(run, verdict, true);
}

bool acquitted(const Run& run, const Verdict& verdict, const std::string& node, std::string_view category,
               Reason reason) {
  const auto passed = [&](const Standing& standing) {
    return std::ranges::binary_search(standing.passed, node, natural_less);
  };
  if (run.header.simulated || run.status.halt || !run.status.ended || !passed(verdict.standing)) return false;
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    const WorkflowSpec& workflow = run.workflows[i].spec;
    if (workflow.category == category && passed(verdict.workflows[i].standing) &&
        would_show(workflow, node, reason))
      return true;
  }
  return false;
}

size_t share_of(size_t nodes, double percent) {
  if (percent <= 0) return 0;
  return std::max<size_t>(1, static_cast<size_t>(static_cast<double>(nodes) * percent / 100));
}

double parse_percent(std::string_view text, std::string_view flag) {
  const double percent =
      parse_double(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))).value_or(-1);
  if (percent >= 0 && percent <= 100) return percent;
  throw InvalidInput(fmt::format("{}: expected a share from 0% to 100%, found '{}'", flag, text));
}

}  // namespace muster
