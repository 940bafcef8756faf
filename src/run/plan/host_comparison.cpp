#include "run/plan/host_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/hostlist.h"
#include "run/plan/cohorts.h"

namespace muster {
namespace {

/// The facts that should be alike on like nodes, and what to call them.
constexpr auto kComparedFacts = std::to_array<std::pair<const char*, const char*>>({
    {"driver", "the driver"},
    {"vbios", "the GPU firmware (VBIOS)"},
    {"dcgm", "DCGM"},
    {"kernel", "the kernel"},
    {"ecc", "ECC"},
    {"acs", "ACS"},
    {"iommu", "the IOMMU mode"},
    {"peerMemoryModule", "the GPUDirect RDMA module (nvidia_peermem)"},
    {"rdmaFirmware", "the RDMA adapters' firmware"},
    {"rdmaPortRates", "the RDMA ports' rate"},
    {"activeRdmaPorts", "the number of active RDMA ports"},
    {"activeNvlinks", "the number of active NVLinks"},
    {"fabric", "the NVLink fabric"},
});

/// One job for each node.
using HostReports = std::vector<const Job*>;

const std::string* fact_of(const Job& job, const char* name) {
  const auto& facts = job.result->observation.facts;
  const auto found = facts.find(name);
  return found == facts.end() ? nullptr : &found->second;
}

std::optional<int64_t> gpus_shown(const Job& job) {
  const std::string* count = fact_of(job, "gpuCount");
  return count != nullptr ? parse_int(*count) : std::nullopt;
}

void warn_of_odd_nodes(const HostReports& reports, const char* fact, const char* words, Strings& warnings) {
  constexpr size_t kMostValues = 10;
  std::map<std::string, Strings> nodes_by_value;
  for (const Job* job : reports) {
    if (const std::string* value = fact_of(*job, fact)) nodes_by_value[*value].push_back(job->trial.nodes[0]);
  }
  std::vector<std::pair<std::string, Strings>> values(nodes_by_value.begin(), nodes_by_value.end());
  std::ranges::stable_sort(values, std::greater(), [](const auto& value) { return value.second.size(); });
  for (size_t i = 1; i < std::min(values.size(), kMostValues); ++i) {
    const auto& [usual, most] = values[0];
    const auto& [odd, nodes] = values[i];
    // In a tie neither side is the odd one, so both are named.
    warnings.push_back(fmt::format(
        "{}: {} is {}, but {} on {}", compress_hostlist(nodes), words, odd, usual,
        nodes.size() == most.size() ? compress_hostlist(most) : count_of(most.size(), "other node")));
  }
  if (values.size() > kMostValues)
    warnings.push_back(fmt::format("{} has {} across the fleet", words, count_of(values.size(), "value")));
}

/// Takes the nodes that are short of GPUs out of `reports`, since that explains their other differences.
void check_gpu_counts(const Cohort& cohort, HostReports& reports, Conclusion& conclusion) {
  std::vector<int64_t> counts;
  for (const Job* job : reports) {
    if (const auto count = gpus_shown(*job)) counts.push_back(*count);
  }
  if (counts.empty()) return;
  std::ranges::sort(counts);
  const int64_t median = counts[counts.size() / 2];
  const int64_t expected = std::max<int64_t>(cohort.gpus_per_node, full_gpu_count(median, counts.back()));
  const bool too_much_asked = counts.size() > 1 && is_far_too_many(expected, counts.back());
  std::erase_if(reports, [&](const Job* job) {
    const int64_t count = gpus_shown(*job).value_or(expected);
    if (count >= expected) return false;
    const std::string& node = job->trial.nodes[0];
    if (too_much_asked) {
      conclusion.untested.push_back(
          {node, Reason::kMisconfigured,
           fmt::format("{} are expected, but no node like it shows more than {}; set gpusPerNode",
                       count_of(expected, "GPU"), counts.back())});
    } else {
      conclusion.findings.push_back(
          {.kind = FindingKind::kGpu,
           .name = node,
           .reason = Reason::kGpuMissing,
           .message = fmt::format("nvidia-smi shows {} of {}", count, count_of(expected, "GPU")),
           .jobs = {job->name}});
    }
    return true;
  });
}

/// Of a node's repeated checks, the last of those that showed the fewest GPUs.
HostReports reports_of(size_t cohort, std::span<const Job> jobs) {
  std::map<std::string, const Job*, decltype(&natural_less)> by_node(natural_less);
  for (const Job& job : jobs) {
    if (job.trial.cohort != cohort || job.trial.nodes.size() != 1 || !job.result ||
        job.result->observation.facts.empty())
      continue;
    const Job*& kept = by_node[job.trial.nodes[0]];
    if (kept == nullptr || gpus_shown(job).value_or(INT64_MAX) <= gpus_shown(*kept).value_or(INT64_MAX))
      kept = &job;
  }
  HostReports reports;
  for (const auto& [node, job] : by_node) reports.push_back(job);
  return reports;
}

}  // namespace

Conclusion compare_hosts(const WorkflowSpec& workflow, std::span<const Job> jobs) {
  Conclusion conclusion;
  for (size_t index = 0; index < workflow.cohorts.size(); ++index) {
    const Cohort& cohort = workflow.cohorts[index];
    if (cohort.workload.output != OutputFormat::kHost && cohort.workload.output != OutputFormat::kDcgm)
      continue;
    const HostReports reports = reports_of(index, jobs);
    // Where the inventory knew no model, one cohort can hold several.
    warn_of_odd_nodes(reports, "gpuModel", "the GPU model", conclusion.warnings);
    std::map<std::string, HostReports> by_model;
    for (const Job* job : reports) {
      const std::string* model = fact_of(*job, "gpuModel");
      by_model[model != nullptr ? *model : ""].push_back(job);
    }
    for (auto& [model, alike] : by_model) {
      check_gpu_counts(cohort, alike, conclusion);
      for (const auto& [fact, words] : kComparedFacts)
        warn_of_odd_nodes(alike, fact, words, conclusion.warnings);
    }
  }
  return conclusion;
}

}  // namespace muster
