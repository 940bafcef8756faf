#include "run/plan/cables/cable_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "run/plan/cables/cable_rounds.h"

namespace muster::cables {

std::optional<Trial> CableStage::read_ports(const Evidence& evidence) const {
  const auto node = std::ranges::find_if(
      site_.nodes, [&](const std::string& one) { return !evidence.lost_nodes.contains(one); });
  if (node == site_.nodes.end()) return std::nullopt;
  return Trial{.nodes = {*node}, .cohort = site_.cohort, .test = kPortsTest, .purpose = kPortsTest};
}

std::optional<Trial> CableStage::before_collectives(const Evidence& evidence) const {
  bool has_begun = false;
  for (const Job& job : evidence.jobs) {
    if (job.trial.cohort != site_.cohort) continue;
    if (job.trial.test != kPathsTest && job.trial.test != kPortsTest) return std::nullopt;
    has_begun = true;
  }
  if (site_.reads_ports && !has_begun) return read_ports(evidence);
  return site_.sends_flows ? next_flows(review(evidence)) : std::nullopt;
}

std::optional<Trial> CableStage::after_collectives(const Evidence& evidence) const {
  std::vector<const Job*> readings;
  for (const Job& job : evidence.jobs) {
    if (job.trial.cohort == site_.cohort && job.trial.test == kPortsTest) readings.push_back(&job);
  }
  return readings.size() == 1 && readings[0]->result && readings[0]->result->observation.records
             ? read_ports(evidence)
             : std::nullopt;
}

const CableReview& CableStage::review(const Evidence& evidence) const {
  std::string basis = std::to_string(evidence.lost_nodes.size());
  for (const Job& job : evidence.jobs) {
    if (job.result && (job.trial.test == kPathsTest || job.trial.test == kPortsTest ||
                       (job.result->counters && !job.result->counters->empty())))
      basis += fmt::format(" {} {}", job.name, job.attempts);
  }
  if (std::exchange(reviewed_, basis) != basis) {
    verdict_.reset();
    review_.reset();
    review_ = std::make_unique<CableReview>(site_, evidence);
  }
  return *review_;
}

const CableVerdict& CableStage::verdict(const Evidence& evidence) const {
  const CableReview& reviewed = review(evidence);
  const auto first =
      std::ranges::find(evidence.jobs, site_.cohort, [](const Job& job) { return job.trial.cohort; });
  const std::string job = first == evidence.jobs.end() ? "" : first->name;
  if (std::exchange(cited_, job) != job || !verdict_) verdict_ = judge_cables(reviewed, job);
  return *verdict_;
}

void merge_findings(const CableVerdict& cables, const Cluster& cluster, Conclusion& conclusion) {
  const std::vector<Finding>& precise = cables.conclusion.findings;
  std::erase_if(conclusion.findings, [&](const Finding& coarse) {
    if (coarse.kind == FindingKind::kUplink && !coarse.direction)
      return cables.faulty_uplinks.contains(coarse.name);
    return std::ranges::any_of(precise, [&](const Finding& one) {
      const bool is_its_nic = one.ticket && std::ranges::any_of(*one.ticket, [&](const auto& entry) {
                                return entry.second == coarse.device;
                              });
      return one.name == coarse.name && one.kind == coarse.kind &&
             (one.device == coarse.device || coarse.device.empty() || is_its_nic);
    });
  });
  // Where the collectives have named a NIC, the network may know its other end.
  for (Finding& finding : conclusion.findings) {
    if (finding.kind != FindingKind::kNic || finding.peer) continue;
    std::vector<const topology::Link*> links;
    for (const topology::Link& link : cluster.network.links) {
      if (link.lower.owner == finding.name && (finding.device.empty() || finding.device == link.lower.device))
        links.push_back(&link);
    }
    if (links.size() == 1 && !links[0]->lower.device.empty()) finding.peer = links[0]->upper.label();
  }
  conclusion.add(cables.conclusion);
}

}  // namespace muster::cables
