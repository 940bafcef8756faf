#pragma once

#include <map>
#include <string>

#include "backends/sim/simulation.h"
#include "base/hostlist.h"
#include "run/engine/verdict.h"

namespace muster::test {

inline const std::string kNccl = "communication/nccl-all-reduce";

/// A diagnosis of a simulated cluster, run to its end.
struct Diagnosis {
  explicit Diagnosis(const std::string& cluster, const std::string& options = {},
                     const std::string& category = kNccl)
      : Diagnosis(simulate(cluster, category,
                           std::string("testScale: diagnose, ") +
                               (contains(options, "minBytes") ? "" : "minBytes: 16M, ") + options)) {}
  explicit Diagnosis(Run ended) : run(std::move(ended)), verdict(judge_run(run)) {}

  const std::vector<Job>& jobs() const { return run.workflows[0].jobs; }
  const Conclusion& conclusion() const { return verdict.workflows[0].conclusion; }
  int rounds() const { return jobs().back().round; }
  bool warns(std::string_view text) const { return contains(join(conclusion().warnings, "\n"), text); }

  /// Such as "nic node-002 Slow rail3; untested node-[003-004] GroupFailed", or "passed".
  std::string summary() const {
    Strings parts;
    for (const Finding& finding : conclusion().findings) {
      parts.push_back(std::string(name_of(finding.kind)) + " " + finding.name + " " +
                      std::string(name_of(finding.reason)) +
                      (finding.device.empty() ? "" : " " + finding.device));
    }
    std::map<Reason, Strings> untested;
    for (const Untested& node : conclusion().untested) untested[node.reason].push_back(node.name);
    for (const auto& [reason, nodes] : untested)
      parts.push_back("untested " + compress_hostlist(nodes) + " " + std::string(name_of(reason)));
    return parts.empty() ? std::string(name_of(verdict.standing.outcome)) : join(parts, "; ");
  }

  Run run;
  Verdict verdict;
};

}  // namespace muster::test
