#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster {

/// A label KIND after this prefix names the pod's group of that kind.
inline constexpr std::string_view kGroupLabelPrefix = "group.muster.dev/";
/// How many ranks a pod holds, where its GPUs do not say.
inline constexpr const char* kRanksPerPodAnnotation = "muster.dev/ranks-per-pod";

/// Empty if the member's pod lacks the label, which is not the same as an empty value.
std::optional<std::string> label_of(const GangMember& member, const std::string& key);

/// A group of whole members for each name that `name_of` gives, in the order of their first members.
std::vector<RankGroup> group_members(
    const Roster& roster, const std::function<std::optional<std::string>(const GangMember&)>& name_of);

struct ExpressionGroups {
  std::vector<RankGroup> groups;
  /// The expression reads the members' order, and not only their pods.
  bool reads_order = false;
};

/// A group for each value that the CEL `expression` takes over the ranks; null puts a rank in none. Throws
/// InvalidInput.
ExpressionGroups group_by_expression(const Roster& roster, const std::string& expression);
/// Throws InvalidInput unless it compiles.
void check_group_expression(const std::string& expression);

}  // namespace muster
