#pragma once

#include <vector>

#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster {

/// How many of each a group lies in. A member whose clique or switch is unknown adds none.
struct Spread {
  int nodes = 0;
  int cliques = 0;
  /// Leaf switches.
  int switches = 0;
};

/// For each of the kind's groups.
std::vector<Spread> spreads_of(const GroupKind& kind, const Roster& roster);

/// A sentence for each kind that wants NVLink and has groups that span cliques, and one for the kinds that
/// cannot be tested since the members' order is unknown.
Strings doubts_about_groups(const GroupTree& tree, const Roster& roster);

/// The first few, then "and 12 more".
std::string brief_list(const Strings& items, size_t most = 4);

}  // namespace muster
