#pragma once

#include <gmock/gmock.h>

#include "formats/doc/parse.h"
#include "model/groups/layout.h"
#include "support/refusal.h"

namespace muster::test {

using testing::HasSubstr;

inline Doc yaml(const std::string& text) { return parse_yaml(text, "test").at(0); }

/// Members p0, p1 and so on, on nodes n0, n1 and so on. `labels` has each one's, as the members of a YAML
/// map.
inline Roster members(int count, int ranks_each, const Strings& labels = {}) {
  Roster roster;
  for (int i = 0; i < count; ++i) {
    roster.members.push_back({.name = "p" + std::to_string(i), .node = "n" + std::to_string(i)});
    if (!labels.empty()) roster.members.back().pod = yaml("{metadata: {labels: {" + labels.at(i) + "}}}");
  }
  assign_ranks_in_blocks(roster, ranks_each);
  return roster;
}

inline GroupTree tree_from(const std::string& layout, const Roster& roster) {
  return build_tree(read_layout(layout, "layout.yaml"), roster);
}
inline GroupTree tree_from(const std::string& layout, int world_size) {
  return tree_from(layout, members(world_size, 1));
}

/// "0-1 2-3", or "none".
inline std::string listed(const GroupTree& tree, const char* kind) {
  if (tree.find(kind) == nullptr) return "none";
  Strings groups;
  for (const RankGroup& group : tree.find(kind)->groups) groups.push_back(format_ranks(group.ranks));
  return join(groups, " ");
}

/// "tp:all-reduce pp:sendrecv"
inline std::string tested(const GroupTree& tree) {
  Strings kinds;
  for (const GroupKind& kind : tree.kinds) {
    if (kind.tested) kinds.push_back(kind.name + ":" + std::string(name_of(kind.traffic.collective)));
  }
  return join(kinds, " ");
}

}  // namespace muster::test
