#include "handoff/convictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "cluster/labels.h"
#include "plan/baseline.h"
#include "plan/thresholds.h"

namespace muster {
namespace {

/// Stands for the category in what a partition controller said, which no workload would show again.
constexpr const char* kFabricCategory = "fabric/health";

bool singles_out_a_node(const Finding& finding, const Cluster& cluster) {
  return finding.convicted && !finding.indistinguishable && finding.reason != Reason::kNodeMissing &&
         contains({"node", "gpu", "nic", "nvlink"}, finding.kind) && cluster.find(finding.name) != nullptr;
}

/// Whether the fault may lie on a node's way to the others.
bool may_need_company(Reason reason) {
  using enum Reason;
  constexpr std::array kOwnFaults = {kWrongGpuModel, kDeviceFault, kGpuMissing, kNodeUnhealthy, kAgentLost};
  return std::ranges::count(kOwnFaults, reason) == 0;
}

bool would_show(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                const Charge& charge, size_t cluster_size) {
  const bool singly = workflow.scale == Scale::kIntraNode || cohort.nodes_per_job == 1;
  const bool has_company =
      singly ? !charge.across_nodes : domain.nodes.size() >= std::min<size_t>(2, cluster_size);
  // With fewer, the node is too much of its own reference.
  const bool has_peers = cohort.size() >= std::min<size_t>(3, cluster_size);
  switch (charge.reason) {
    case Reason::kSlow:
      return workflow.scale == Scale::kDiagnose && has_peers;
    case Reason::kValidationFailed:
      return has_company && (!cohort.thresholds.empty() || !baseline_of(cohort).references.empty()) &&
             (has_peers || !Thresholds(cohort).read_peers());
    case Reason::kWrongGpuModel:
      return workflow.expected_model && !cohort.gpu_model.empty();
    default:
      return has_company || !may_need_company(charge.reason);
  }
}

bool would_show(const WorkflowSpec& workflow, const std::string& node, const Charge& charge,
                size_t cluster_size) {
  for (const Cohort& cohort : workflow.cohorts) {
    for (const Domain& domain : cohort.domains) {
      if (contains(domain.nodes, node)) return would_show(workflow, cohort, domain, charge, cluster_size);
    }
  }
  return false;
}

bool fabric_vouched_for(const Run& run, const std::string& name) {
  const Node* node = run.cluster.find(name);
  const std::string* health = node != nullptr ? node->label(kFabricHealthLabel) : nullptr;
  return run.header.backend_config.has(kFabricKey) && health != nullptr && *health == kFabricChecked;
}

bool is_the_fabrics(const Finding& finding, const Run& run) {
  return run.header.backend_config.has(kFabricKey) && finding.reason == Reason::kDeviceFault &&
         finding.jobs.empty();
}

/// A slow node is cleared only by a diagnosis, which crosses its links anyway.
bool showed_only_across_nodes(const Finding& finding, const std::set<std::string_view>& single_node_jobs) {
  return may_need_company(finding.reason) && finding.reason != Reason::kSlow && !finding.jobs.empty() &&
         std::ranges::none_of(finding.jobs,
                              [&](const std::string& job) { return single_node_jobs.contains(job); });
}

}  // namespace

std::vector<Conviction> convictions(const Run& run, const Verdict& verdict) {
  std::vector<Conviction> all;
  for (size_t i = 0; i < run.workflows.size() && reached_real_nodes(run.header); ++i) {
    std::set<std::string_view> single_node_jobs;
    for (const Job& job : run.workflows[i].jobs) {
      if (job.trial.nodes.size() == 1) single_node_jobs.insert(job.name);
    }
    for (const Finding& finding : verdict.workflows[i].conclusion.findings) {
      if (!singles_out_a_node(finding, run.cluster)) continue;
      all.push_back({finding,
                     is_the_fabrics(finding, run) ? kFabricCategory : category_of(run, run.workflows[i].spec),
                     showed_only_across_nodes(finding, single_node_jobs)});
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

bool acquitted(const Run& run, const Verdict& verdict, const std::string& node, const Charge& charge,
               size_t cluster_size) {
  const auto passed = [&](const Standing& standing) {
    return std::ranges::binary_search(standing.passed, node, natural_less);
  };
  if (!reached_real_nodes(run.header) || run.status.halt || !run.status.ended || !passed(verdict.standing))
    return false;
  if (charge.category == kFabricCategory) return fabric_vouched_for(run, node);
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    const WorkflowSpec& workflow = run.workflows[i].spec;
    // A stored charge may lack its WorkloadRun's name.
    const bool same_test =
        charge.category == category_of(run, workflow) || charge.category == workflow.category;
    if (same_test && passed(verdict.workflows[i].standing) &&
        would_show(workflow, node, charge, cluster_size))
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
