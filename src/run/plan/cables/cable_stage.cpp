#include "run/plan/cables/cable_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "run/plan/cables/cable_rounds.h"
#include "run/plan/cables/pair_rounds.h"

namespace muster::cables {

namespace {

bool is_about_cables(const Trial& trial) {
  return trial.test == kPathsTest || trial.test == kPortsTest || trial.test == kRoutesTest ||
         trial.purpose == kRoutedPair;
}

}  // namespace

std::vector<Trial> CableStage::ask(const char* test, const Evidence& evidence) const {
  const auto node = std::ranges::find_if(
      site_.nodes, [&](const std::string& one) { return !evidence.lost_nodes.contains(one); });
  if (node == site_.nodes.end()) return {};
  return {{.nodes = {*node}, .cohort = site_.cohort, .test = test, .purpose = test}};
}

std::vector<Trial> CableStage::before_collectives(const Evidence& evidence) const {
  std::set<std::string_view> done;
  for (const Job& job : evidence.jobs) {
    if (job.trial.cohort != site_.cohort) continue;
    if (!is_about_cables(job.trial)) return {};
    done.insert(job.trial.purpose);
  }
  if (site_.reads_ports && done.empty()) return ask(kPortsTest, evidence);
  if (site_.sends_flows && !done.contains(kRoutesTest) && !done.contains(kRoutedPair)) {
    if (std::optional<Trial> flows = next_flows(review(evidence))) return {std::move(*flows)};
  }
  if (!site_.runs_pairs) return {};
  return site_.reads_ports && !done.contains(kRoutesTest) ? ask(kRoutesTest, evidence)
                                                          : next_pairs(review(evidence));
}

std::vector<Trial> CableStage::after_collectives(const Evidence& evidence) const {
  std::vector<const Job*> readings;
  for (const Job& job : evidence.jobs) {
    if (job.trial.cohort == site_.cohort && job.trial.test == kPortsTest) readings.push_back(&job);
  }
  const bool has_first =
      readings.size() == 1 && readings[0]->result && readings[0]->result->observation.records;
  return has_first ? ask(kPortsTest, evidence) : std::vector<Trial>();
}

const CableReview& CableStage::review(const Evidence& evidence) const {
  std::string basis = std::to_string(evidence.lost_nodes.size());
  for (const Job& job : evidence.jobs) {
    if (job.result &&
        (is_about_cables(job.trial) || (job.result->counters && !job.result->counters->empty())))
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
