#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/verdict.h"

// What others may be told to act on. They take nodes out of service on our word, so less is said here than in
// a report.

namespace muster {

/// What is kept of a conviction, to tell which later run clears it.
struct Charge {
  std::string category;
  Reason reason = Reason::kWorkloadFailed;
  /// The fault showed only in groups of several nodes, and a run of single nodes might not show it.
  bool across_nodes = false;

  bool operator==(const Charge&) const = default;
};

/// A node that the evidence singles out.
struct Conviction {
  /// The most confident of those that it stands for. `finding.name` is the node.
  Finding finding;
  std::string category;
  bool across_nodes = false;

  Charge charge() const { return {category, finding.reason, across_nodes}; }
};

/// One for each category that a node failed, since passing one does not clear the others; the most confident
/// first. Left out are members of a group that failed together, parts that cannot be told from others,
/// switches and their links, nodes that are merely absent, and all that is simulated or local.
std::vector<Conviction> convictions(const Run& run, const Verdict& verdict);

/// Whether `node` passed a whole run that would have shown again what it was convicted of. A run that neither
/// compares speeds nor has a threshold does not clear a slow node, nor does one that left it alone in
/// a cluster that has more nodes.
bool acquitted(const Run& run, const Verdict& verdict, const std::string& node, const Charge& charge,
               size_t cluster_size);

/// How many of a cluster's nodes `percent` is, rounded down; but a share above zero is at least one.
size_t share_of(size_t nodes, double percent);

/// "10%" or "10". Throws InvalidInput naming `flag`.
double parse_percent(std::string_view text, std::string_view flag);

}  // namespace muster
