#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog/published.h"
#include "model/catalog/workload.h"
#include "model/findings/conclusion.h"
#include "run/plan/baseline.h"
#include "run/plan/cohort_settings.h"
#include "run/plan/preflight/check.h"
#include "run/plan/retest/retest_plan.h"

namespace muster {

/// Nodes that may share a group: a rack at intra-rack scale, otherwise a whole cohort.
struct Domain {
  std::string name;
  Strings nodes;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("nodes", self.nodes);
  }
};

/// The group sizes that a workload can run on.
struct SizeRule {
  int min_nodes = 1;
  int multiple_of = 1;

  /// The largest allowed size up to `limit`, or 0.
  size_t largest_up_to(size_t limit) const {
    const size_t size = limit - limit % multiple_of;
    return size >= static_cast<size_t>(min_nodes) ? size : 0;
  }

  static void fields(auto& self, auto&& field) {
    field("minNodes", self.min_nodes);
    field("multipleOf", self.multiple_of);
  }
};

/// What a container backend asks for on each node. Quantities are as Kubernetes writes them.
struct ResourceRequests {
  std::map<std::string, std::string> requests;
  std::map<std::string, std::string> limits;
  /// Device folders to mount from the host.
  Strings host_paths;

  static void fields(auto& self, auto&& field) {
    field("requests", self.requests);
    field("limits", self.limits);
    field("hostPaths", self.host_paths);
  }
};

/// What healthy nodes like a cohort's have measured elsewhere, and what its own links allow.
struct PublishedFigures {
  std::vector<PublishedFigure> figures;
  /// The NVLink domain of each node that is in one, which decides the path of a group's data.
  std::map<std::string, std::string> cliques;

  static void fields(auto& self, auto&& field) {
    field("figures", self.figures);
    field("cliques", self.cliques);
  }
};

/// Nodes that are built alike. Only they are grouped, and compared, with each other.
struct Cohort {
  std::string gpu_model;
  std::string architecture;
  std::string platform;
  int gpus_per_node = 0;
  std::vector<Domain> domains;

  Workload workload;
  /// Every option in force: the catalog's, after its overrides, under the user's. They are kept to be shown
  /// and to be given again. What acts on one reads `settings`.
  Doc options;
  CohortSettings settings;
  /// The overrides that applied, in order.
  Strings overrides;
  /// CEL by metric, for those that the workload measures.
  std::map<std::string, std::string> thresholds;
  std::optional<int> nodes_per_job;
  SizeRule size_rule;
  Duration timeout{};
  /// The fast network that the nodes advertise, such as efa or ib. Empty if they show none.
  std::string fabric;
  /// Empty unless the workload runs in containers.
  ResourceRequests resources;
  PublishedFigures published;
  Baseline baseline;
  /// Only in a preflight.
  CheckTraffic traffic;
  std::optional<retest::Retest> retest;

  size_t size() const {
    size_t nodes = 0;
    for (const Domain& domain : domains) nodes += domain.nodes.size();
    return nodes;
  }

  static void fields(auto& self, auto&& field) {
    field("gpuModel", self.gpu_model);
    field("architecture", self.architecture);
    field("platform", self.platform);
    field("gpusPerNode", self.gpus_per_node);
    field("domains", self.domains);
    field("workload", self.workload);
    field("options", self.options);
    field("settings", self.settings);
    field("overrides", self.overrides);
    field("thresholds", self.thresholds);
    field("nodesPerJob", self.nodes_per_job);
    field("sizeRule", self.size_rule);
    field("timeoutMs", self.timeout);
    field("fabric", self.fabric);
    field("resources", self.resources);
    field("published", self.published);
    field("baseline", self.baseline);
    field("traffic", self.traffic);
    field("retest", self.retest);
  }
};

/// One category of a Certification, resolved against the catalog and the cluster. It needs neither again,
/// so a run resumes as it began.
struct WorkflowSpec {
  /// Unique within the run.
  std::string name;
  std::string category;
  Scale scale = Scale::kFullScale;
  /// Set if the user asked for a scale that the category cannot run at.
  std::optional<Scale> requested_scale;
  int repeat_count = 1;
  /// 0 is no limit.
  int max_concurrent = 0;
  /// Set for a burn-in.
  std::optional<Duration> duration;
  /// CEL over `node`; true means unhealthy.
  std::string node_health;
  /// The expected inventory's GPU model, if it has one.
  std::optional<std::string> expected_model;
  /// The names of those of the cohorts' options that the user set.
  Strings given_options;
  /// One machine plays all the nodes, so their figures say nothing about any of them.
  bool played = false;
  /// The parts that earlier runs have convicted, which a diagnosis suspects more readily.
  Strings priors;
  std::vector<Cohort> cohorts;
  /// What a preflight must prove.
  std::vector<Check> checks;
  /// The targeted nodes that are in no cohort, and what else was known before anything started.
  Conclusion before_launch;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("category", self.category);
    field("testScale", self.scale);
    field("requestedScale", self.requested_scale);
    field("repeatCount", self.repeat_count);
    field("maxConcurrent", self.max_concurrent);
    field("durationMs", self.duration);
    field("nodeHealth", self.node_health);
    field("expectedModel", self.expected_model);
    field("givenOptions", self.given_options);
    field("played", self.played);
    field("priors", self.priors);
    field("cohorts", self.cohorts);
    field("checks", self.checks);
    field("beforeLaunch", self.before_launch);
  }
};

inline Strings nodes_of(const Cohort& cohort) {
  Strings nodes;
  for (const Domain& domain : cohort.domains)
    nodes.insert(nodes.end(), domain.nodes.begin(), domain.nodes.end());
  return nodes;
}

/// The nodes of all its cohorts.
inline Strings nodes_of(const WorkflowSpec& workflow) {
  Strings nodes;
  for (const Cohort& cohort : workflow.cohorts)
    std::ranges::move(nodes_of(cohort), std::back_inserter(nodes));
  return nodes;
}

}  // namespace muster
