#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "run/plan/workflow_spec.h"

// A preflight is a workflow whose cohorts are kinds of traffic, and not kinds of node: the jobs of one cohort
// send alike, and so are each other's reference. The first cohort is for links, and holds all the nodes.

namespace muster {

inline constexpr const char* kPreflightCategory = "preflight";
constexpr size_t kLinkCohort = 0;

inline bool is_preflight(const WorkflowSpec& workflow) { return workflow.category == kPreflightCategory; }

enum class CheckRole {
  /// One node by itself.
  kNode,
  /// The job's groups that share these nodes, all at once.
  kGroup,
  /// Two neighbours in a group that has too few peers to be compared with.
  kLink,
  /// Two nodes that the job may or may not join. It can show a faulty node, and fails nothing by itself.
  kSample,
  /// Two nodes that the job does not join, which only others are compared with.
  kControl,
};
constexpr auto names_of(CheckRole /*unused*/) {
  return std::to_array<std::string_view>({"node", "group", "link", "sample", "control"});
}

/// Something that must work before the job starts.
struct Check {
  CheckRole role = CheckRole::kGroup;
  size_t cohort = kLinkCohort;
  /// In the order of their ranks.
  Strings nodes;
  /// What it proves, such as dp/3; in the order of the probe's --split.
  Strings groups;

  static void fields(auto& self, auto&& field) {
    field("role", self.role);
    field("cohort", self.cohort);
    field("nodes", self.nodes);
    field("groups", self.groups);
  }
};

void store_checks(WorkflowSpec& workflow, const std::vector<Check>& checks);
std::vector<Check> stored_checks(const WorkflowSpec& workflow);

/// Each node with the next, and the last with the first.
std::vector<Strings> ring_pairs(const Strings& nodes);
/// "dp/0-7, pp/3"
std::string brief_groups(const Strings& groups);

}  // namespace muster
