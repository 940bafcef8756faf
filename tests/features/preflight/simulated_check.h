#pragma once

#include <gmock/gmock.h>

#include "backends/sim/simulation.h"
#include "base/hostlist.h"
#include "features/preflight/result.h"
#include "features/preflight/workflow.h"
#include "model/groups/layout.h"

namespace muster::test {

inline const std::string kSixteen = "racks: 4, nodesPerRack: 4";
inline const std::string kThreeWay = "framework: megatron, tp: 8, pp: 4";

inline std::string with_fault(const std::string& cluster, const std::string& fault) {
  return cluster + ", faults: [{" + fault + "}]";
}

/// The preflight of a job that fills a simulated cluster.
struct SimulatedCheck {
  /// `cluster` holds the members of a SimulatedCluster, and `layout` those of a layout.
  SimulatedCheck(const std::string& cluster, const std::string& layout,
                 const preflight::PreflightSettings& settings = {}, const std::string& order_unknown = "") {
    const auto backend = simulator(cluster);
    run = {.header = {.started = backend->now(), .deadline = settings.budget},
           .cluster = backend->inventory()};
    GroupMap map{.roster = {.order_unknown = order_unknown}};
    Strings names;
    for (const Node& node : run.cluster.nodes())
      map.roster.members.push_back({.name = names.emplace_back(node.name)});
    assign_ranks_in_blocks(map.roster, *run.cluster.nodes().back().gpus);
    map.tree = build_tree(read_layout("{" + layout + "}", "layout"), map.roster);
    run.workflows.push_back({preflight::plan_preflight(map, names, run.cluster,
                                                       preflight::probe_on(DeviceKind::kGpu), settings)});
    carry_out(*backend, settings);
  }

  static std::unique_ptr<Backend> simulator(const std::string& cluster) {
    return make_sim_backend("{kind: SimulatedCluster, " + cluster + "}", "cluster.yaml");
  }

  /// Again, it resumes the run.
  void carry_out(Backend& backend, const preflight::PreflightSettings& settings = {}) {
    backend.open(nodes_of(run), run.cluster);
    NoJournal journal;
    run = drive(std::move(run), backend, journal, [](const Run&, const Changes&, Time) {});
    result = preflight::result_of(run, settings);
  }

  const std::vector<Job>& jobs() const { return run.workflows[0].jobs; }
  const preflight::PreflightSummary& summary() const { return result.summary; }
  std::string text() const { return preflight::result_as_text(result, false); }

  /// "passed", "could-not-test", or each finding as "NAME REASON".
  std::string verdict() const {
    Strings parts;
    for (const Finding& finding : summary().findings)
      parts.push_back(finding.name + " " + std::string(name_of(finding.reason)));
    return parts.empty() ? std::string(name_of(summary().result)) : join(parts, ", ");
  }

  Run run;
  preflight::PreflightResult result;
};

}  // namespace muster::test
