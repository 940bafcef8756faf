#include "run/plan/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/hostlist.h"
#include "logs/single_rank.h"
#include "run/plan/peers.h"

namespace muster {
namespace {

/// Gathers the nodes that a warning is about, so that it stands once however many they are.
class HintList {
 public:
  void add(const std::string& text, const Strings& nodes) {
    Strings& known = nodes_[text];
    if (known.empty()) order_.push_back(text);
    known.insert(known.end(), nodes.begin(), nodes.end());
  }

  Strings lines() const {
    constexpr size_t kMostListed = 50;
    Strings lines;
    for (size_t i = 0; i < std::min(order_.size(), kMostListed); ++i)
      lines.push_back(fmt::format("{}: {}", compress_hostlist(nodes_.at(order_[i])), order_[i]));
    if (order_.size() > kMostListed)
      lines.push_back(fmt::format("and {} more like these", order_.size() - kMostListed));
    return lines;
  }

 private:
  Strings order_;
  std::map<std::string, Strings> nodes_;
};

void hint_at_lack_of_peers(const Job& job, const Cohort& cohort, const Peers& peers, HintList& hints) {
  for (const auto& [metric, expression] : cohort.thresholds) {
    const Peers::Summary* summary = peers.find(job.trial, metric);
    if (summary != nullptr && summary->alone && Threshold(expression).reads_peers())
      hints.add(fmt::format("nothing else is comparable, so the median and best of {} are its own", metric),
                job.trial.nodes);
  }
}

void hint_at_output(const Job& job, const Cohort& cohort, HintList& hints) {
  const Observation& seen = job.result->observation;
  const Strings& nodes = job.trial.nodes;
  if (cohort.workload.output == OutputFormat::kNcclTests && seen.data_check == DataCheck::kUnchecked)
    hints.add("the benchmark did not check its data", nodes);
  if (ran_as_single_rank(seen)) hints.add(kSingleRankWords, nodes);
  if (seen.hosts > 0 && seen.hosts < std::ssize(nodes)) {
    hints.add(fmt::format("the output lists ranks on only {} of a group's {} nodes; check the launcher",
                          seen.hosts, nodes.size()),
              nodes);
  }
  for (const Complaint& complaint : seen.complaints) {
    const std::string* node = node_at(job.trial, complaint.site);
    const std::string device = complaint.site.device.empty() ? "" : complaint.site.device + ": ";
    hints.add(device + complaint.message, node != nullptr ? Strings{*node} : nodes);
  }
}

}  // namespace

Strings hints_from_output(const WorkflowSpec& workflow, std::span<const Job> jobs) {
  HintList hints;
  for (const Job& job : jobs) {
    if (job.passed()) hint_at_output(job, workflow.cohorts[job.trial.cohort], hints);
  }
  return hints.lines();
}

Strings hints_from(const WorkflowSpec& workflow, std::span<const Job> jobs) {
  const Peers peers(jobs);
  HintList hints;
  for (const Job& job : jobs) {
    if (!job.passed() || !job.trial.is_users()) continue;
    const Cohort& cohort = workflow.cohorts[job.trial.cohort];
    hint_at_lack_of_peers(job, cohort, peers, hints);
    hint_at_output(job, cohort, hints);
  }
  Strings lines = hints.lines();
  auto asked_for = jobs | std::views::filter([](const Job& job) { return job.trial.purpose.empty(); });
  const auto missed = [](const Job& job) {
    return job.failed() && job.result->reason == Reason::kValidationFailed;
  };
  if (!jobs.empty() && std::ranges::all_of(asked_for, missed) &&
      (std::ranges::distance(asked_for) > 2 || jobs[0].trial.nodes.size() > 2)) {
    lines.emplace_back("every group missed a threshold; check that it suits this hardware and group size");
  }
  return lines;
}

}  // namespace muster
