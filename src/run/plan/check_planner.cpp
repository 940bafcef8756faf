#include "run/plan/check_planner.h"

namespace muster {

bool is_check(const WorkflowSpec& workflow) {
  return !workflow.cohorts.empty() && workflow.cohorts[0].workload.launch == LaunchKind::kCheck;
}

std::vector<Trial> CheckPlanner::next_round(const Evidence& evidence) const {
  Strings nodes = nodes_of(workflow_);
  std::erase_if(nodes, [&](const std::string& node) { return evidence.lost_nodes.contains(node); });
  if (!evidence.jobs.empty() || nodes.empty()) return {};
  return {{.nodes = std::move(nodes)}};
}

Conclusion CheckPlanner::conclude(const Evidence& evidence) const {
  const JobResult result = !evidence.jobs.empty() && evidence.jobs[0].result
                               ? *evidence.jobs[0].result
                               : JobResult{.message = "the run ended before this check"};
  Conclusion conclusion = result.conclusion.value_or(Conclusion());
  for (Finding& finding : conclusion.findings) finding.jobs = {evidence.jobs[0].name};
  conclusion.proven.emplace();
  for (const std::string& node : nodes_of(workflow_)) {
    if (result.outcome == Outcome::kCouldNotTest) {
      conclusion.untested.push_back({node, result.reason, result.message});
    } else if (evidence.lost_nodes.contains(node)) {
      conclusion.untested.push_back({node, Reason::kAgentLost, "its agent was lost"});
    } else {
      conclusion.proven->push_back(node);
    }
  }
  return conclusion;
}

}  // namespace muster
