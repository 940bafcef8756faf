#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"

// A preflight is a workflow whose cohorts are kinds of traffic, and not kinds of node: the jobs of one cohort
// send alike, and so are each other's reference. The first cohort is for links, and holds all the nodes.

namespace muster {

constexpr size_t kLinkCohort = 0;

/// What the jobs of one of a preflight's cohorts send.
struct CheckTraffic {
  /// The kind of group, such as dp; or nodes, or links.
  std::string kind;
  /// One of the probe's tests.
  std::string test;
  uint64_t bytes = 0;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("test", self.test);
    field("bytes", self.bytes);
  }
};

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

}  // namespace muster
