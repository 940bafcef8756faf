#include "handoff/convictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "plan/baseline.h"

namespace muster {
namespace {

/// Stands for the category in what a partition controller said, which no workload would show again.
constexpr const char* kFabricCategory = "fabric/health";

bool singles_out_a_node(const Finding& finding, const Cluster& cluster) {
  return finding.convicted && !finding.indistinguishable && finding.reason != Reason::kNodeMissing &&
         contains({"node", "gpu", "nic", "nvlink"}, finding.kind) && cluster.find(finding.name) != nullptr;
}

size_t size_of(const Cohort& cohort) {
  size_t nodes = 0;
  for (const Domain& domain : cohort.domains) nodes += domain.nodes.size();
  return nodes;
}

bool would_show(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain, Reason reason) {
  const bool lacks_company =
      domain.nodes.size() == 1 && workflow.scale != Scale::kIntraNode && cohort.nodes_per_job != 1;
  switch (reason) {
    case Reason::kSlow:
      // Of two nodes, neither can be told to be the slow one.
      return workflow.scale == Scale::kDiagnose && size_of(cohort) > 2;
    case Reason::kValidationFailed:
      return !lacks_company && (!cohort.thresholds.empty() || !baseline_of(cohort).references.empty());
    case Reason::kWrongGpuModel:
      return size_of(cohort) > 1 &&
             size_of(cohort) == size_of(*std::ranges::max_element(workflow.cohorts, {}, size_of));
    case Reason::kDeviceFault:
    case Reason::kGpuMissing:
    case Reason::kNodeUnhealthy:
    case Reason::kAgentLost:
      return true;
    default:
      return !lacks_company;
  }
}

bool would_show(const WorkflowSpec& workflow, const std::string& node, Reason reason) {
  for (const Cohort& cohort : workflow.cohorts) {
    for (const Domain& domain : cohort.domains) {
      if (contains(domain.nodes, node)) return would_show(workflow, cohort, domain, reason);
    }
  }
  return false;
}

bool is_the_fabrics(const Finding& finding, const Run& run) {
  return run.header.backend_config.has(kFabricKey) && finding.reason == Reason::kDeviceFault &&
         finding.jobs.empty();
}

}  // namespace

std::vector<Conviction> convictions(const Run& run, const Verdict& verdict) {
  std::vector<Conviction> all;
  for (size_t i = 0; i < run.workflows.size() && !run.header.simulated; ++i) {
    for (const Finding& finding : verdict.workflows[i].conclusion.findings) {
      if (!singles_out_a_node(finding, run.cluster)) continue;
      all.push_back({finding, is_the_fabrics(finding, run) ? kFabricCategory
                                                           : category_of(run, run.workflows[i].spec)});
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const Conviction& one) { return one.finding.confidence; });
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Conviction> first;
  for (Conviction& conviction : all) {
    if (seen.emplace(conviction.finding.name, conviction.category).second)
      first.push_back(std::move(conviction));
  }
  return first;
}

bool acquitted(const Run& run, const Verdict& verdict, const std::string& node, std::string_view category,
               Reason reason) {
  const auto passed = [&](const Standing& standing) {
    return std::ranges::binary_search(standing.passed, node, natural_less);
  };
  if (run.header.simulated || run.status.halt || !run.status.ended || !passed(verdict.standing)) return false;
  if (category == kFabricCategory) return run.header.backend_config.has(kFabricKey);
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    const WorkflowSpec& workflow = run.workflows[i].spec;
    // A stored charge may lack its WorkloadRun's name.
    const bool same_test = category == category_of(run, workflow) || category == workflow.category;
    if (same_test && passed(verdict.workflows[i].standing) && would_show(workflow, node, reason)) return true;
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
