#include "model/groups/pod_groups.h"

#include <algorithm>
#include <unordered_map>

#include "formats/cel/program.h"
#include "model/groups/frameworks.h"
#include "model/groups/launcher_keys.h"

namespace muster {
namespace {

class NamedGroups {
 public:
  Ranks& operator[](const std::string& name) {
    const auto [entry, is_new] = places_.try_emplace(name, groups_.size());
    if (is_new) groups_.push_back({.name = name.empty() ? "\"\"" : name});
    return groups_[entry->second].ranks;
  }
  std::vector<RankGroup> take() { return std::move(groups_); }

 private:
  std::unordered_map<std::string, size_t> places_;
  std::vector<RankGroup> groups_;
};

cel::Program compile_group_expression(const std::string& expression) {
  return cel::Program::compile(expression,
                               {"rank", "localRank", "nodeRank", "worldSize", "ranksPerNode", "node", "pod"});
}

std::string group_name_from(const cel::Value& value) {
  using enum cel::Kind;
  if (value.is(kString)) return value.text();
  if (value.is(kInt)) return std::to_string(value.integer());
  if (value.is(kUint)) return std::to_string(value.unsigned_integer());
  if (value.is(kBool)) return value.boolean() ? "true" : "false";
  if (!value.is(kList))
    throw InvalidInput("it gives a {}, and a group's name is a whole number, a string or a list of them",
                       value.type_name());
  const Strings parts = each_of(value.items(), [](const cel::Value& item) { return group_name_from(item); });
  return join(parts, ".");
}

}  // namespace

std::optional<std::string> label_of(const GangMember& member, const std::string& key) {
  const Doc* value = member.pod["metadata"]["labels"].find(key);
  return value == nullptr ? std::nullopt : std::optional(value->text());
}

std::vector<RankGroup> group_members(
    const Roster& roster, const std::function<std::optional<std::string>(const GangMember&)>& name_of) {
  NamedGroups groups;
  for (const GangMember& member : roster.members) {
    const std::optional<std::string> name = name_of(member);
    if (!name || member.ranks.empty()) continue;
    Ranks& ranks = groups[*name];
    ranks.insert(ranks.end(), member.ranks.begin(), member.ranks.end());
  }
  return groups.take();
}

void check_group_expression(const std::string& expression) { compile_group_expression(expression); }

ExpressionGroups group_by_expression(const Roster& roster, const std::string& expression) {
  const cel::Program program = compile_group_expression(expression);
  cel::Variables variables = {{"worldSize", roster.world_size()}};
  cel::Value& rank = variables["rank"];
  cel::Value& local_rank = variables["localRank"];
  // CEL's own limit is for one evaluation. Ordinary expressions cost a rank some tens of steps.
  constexpr uint64_t kCostOfAll = 20'000'000;
  constexpr uint64_t kCostOfEach = 200;
  const uint64_t most_cost = kCostOfAll + kCostOfEach * static_cast<uint64_t>(roster.world_size());
  uint64_t cost = 0;
  uint64_t ranks = 0;
  NamedGroups groups;
  for (int index = 0; index < std::ssize(roster.members); ++index) {
    const GangMember& member = roster.members[index];
    variables["nodeRank"] = index;
    variables["ranksPerNode"] = static_cast<int>(member.ranks.size());
    variables["node"] = member.node;
    if (program.reads("pod")) variables["pod"] = cel::Value::from_doc(member.pod);
    for (int local = 0; local < std::ssize(member.ranks); ++local) {
      rank = member.ranks[local];
      local_rank = local;
      try {
        const cel::Value value = program.evaluate(variables, &cost);
        // At this rate the rest would pass the limit too.
        if (++ranks;
            cost > kCostOfAll && cost / ranks > most_cost / static_cast<uint64_t>(roster.world_size()))
          throw InvalidInput("all ranks together would take more than the limit of {} steps", most_cost);
        if (!value.is(cel::Kind::kNull)) groups[group_name_from(value)].push_back(member.ranks[local]);
      } catch (const InvalidInput& error) {
        throw InvalidInput("the expression '{}' fails for rank {}: {}", printable(expression),
                           member.ranks[local], error.what());
      }
    }
  }
  ExpressionGroups result{groups.take(), program.reads("rank") || program.reads("nodeRank")};
  for (RankGroup& group : result.groups) std::ranges::sort(group.ranks);
  return result;
}

/// A scaling group's replica is one engine, whose cliques are only its roles. A clique outside any works by
/// itself.
void add_grove_kinds(const Doc& /*spec*/, const Roster& roster, GroupTree& tree) {
  const auto replica_of = [](const GangMember& member) {
    std::optional<std::string> name = label_of(member, kGroveGroupLabel);
    if (name) *name += "-" + label_of(member, kGroveGroupReplicaLabel).value_or("0");
    return name;
  };
  const auto cliques = [&](bool scaled) {
    return group_members(roster, [&](const GangMember& member) {
      if (!label_of(member, kGroveCliqueLabel))
        throw InvalidInput("{} has no label {}", member.name, kGroveCliqueLabel);
      return replica_of(member).has_value() == scaled ? label_of(member, kGroveCliqueLabel) : std::nullopt;
    });
  };
  for (GroupKind& kind : std::vector<GroupKind>{
           {.name = "scaling-group", .partial = true, .groups = group_members(roster, replica_of)},
           {.name = "role",
           .parent = "scaling-group",
           .tested = false,
           .partial = true,
           .groups = cliques(true)},
           {.name = "clique", .partial = true, .groups = cliques(false)}}) {
    if (!kind.groups.empty()) tree.kinds.push_back(std::move(kind));
  }
}

}  // namespace muster
