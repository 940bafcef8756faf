#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/verdict.h"

// What others may be told to act on. They take nodes out of service on our word, so less is said here than in
// a report.

namespace muster {

/// A node that the evidence singles out.
struct Conviction {
  /// The most confident of those that it stands for. `finding.name` is the node.
  Finding finding;
  std::string category;
};

/// One for each category that a node failed, since passing one does not clear the others; the most confident
/// first. Left out are members of a group that failed together, parts that cannot be told from others,
/// switches and their links, nodes that are merely absent, and all that is simulated or local.
std::vector<Conviction> convictions(const Run& run, const Verdict& verdict);

/// Whether `node` passed a whole run that would have shown again what it was convicted of. A run that neither
/// compares speeds nor has a threshold does not clear a slow node, nor does one that left it alone in
/// a cluster that has more nodes.
bool acquitted(const Run& run, const Verdict& verdict, const std::string& node, std::string_view category,
               Reason reason, size_t cluster_size);

/// How many of a cluster's nodes `percent` is, rounded down; but a share above zero is at least one.
size_t share_of(size_t nodes, double percent);

/// "10%" or "10". Throws InvalidInput naming `flag`.
double parse_percent(std::string_view text, std::string_view flag);

}  // namespace muster
