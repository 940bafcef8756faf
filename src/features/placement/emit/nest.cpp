#include "features/placement/emit/nest.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"

namespace muster::placement {
namespace {

size_t height_of(const Nest& nest) {
  size_t height = 0;
  for (const Nest& child : nest.children) height = std::max(height, 1 + height_of(child));
  return height;
}

bool holds_all(const Nest& outer, const std::vector<int>& pods) {
  return std::ranges::all_of(pods, [&](int pod) { return std::ranges::binary_search(outer.pods, pod); });
}

bool holds_any(const Nest& nest, const std::vector<int>& pods) {
  return std::ranges::any_of(pods, [&](int pod) { return std::ranges::binary_search(nest.pods, pod); });
}

class Nester {
 public:
  Nester(const GangSpec& workload, const NestLimits& limits) : workload_(workload), limits_(limits) {}

  /// Returns why the constraint has no place within `nest`, which lies at `depth`; or nothing.
  std::string insert(Nest& nest, size_t depth, int constraint, const std::vector<int>& pods) {
    const Constraint& asked = workload_.constraints[constraint];
    if (nest.pods == pods) return attach(nest, constraint);
    const std::string why = insert_below(nest, depth, constraint, pods);
    // What holds for the whole holds for its parts.
    const bool implied =
        nest.required >= 0 && depth_of(constraint) > 0 && depth_of(nest.required) >= depth_of(constraint);
    return implied && !asked.exclusive ? "" : why;
  }

 private:
  int depth_of(int constraint) const {
    return workload_.topology.depth_of(workload_.constraints[constraint].level.key);
  }

  std::string attach(Nest& nest, int constraint) const {
    const bool required = workload_.constraints[constraint].required;
    if (!required && nest.required >= 0) {
      // A requirement that is as narrow wins, and brings the preference with it.
      if (depth_of(constraint) > 0 && depth_of(nest.required) >= depth_of(constraint)) return "";
      if (!limits_.both)
        return limits_.scheduler + " takes either a required or a preferred level for a group";
    }
    int& slot = required ? nest.required : nest.preferred;
    if (slot >= 0 && (depth_of(slot) == 0 || depth_of(constraint) == 0) &&
        workload_.constraints[slot].level != workload_.constraints[constraint].level)
      return limits_.scheduler + " takes one level for a group";
    if (slot < 0 || depth_of(constraint) > depth_of(slot)) slot = constraint;
    return "";
  }

  std::string insert_below(Nest& nest, size_t depth, int constraint, const std::vector<int>& pods) {
    const std::string own = workload_.name_of(workload_.constraints[constraint].group);
    Nest added{.name = nest_name(own.starts_with(workload_.name + "-") ? own : workload_.name + "-" + own),
               .pods = pods};
    size_t height = 0;
    for (Nest& child : nest.children) {
      if (!holds_any(child, pods)) continue;
      if (holds_all(child, pods)) return insert(child, depth + 1, constraint, pods);
      if (!holds_all(added, child.pods))
        return fmt::format("it crosses {}, and the groups of {} must nest", child.name, limits_.scheduler);
      height = std::max(height, 1 + height_of(child));
    }
    if (depth + 1 + height > limits_.depth)
      return fmt::format("{} has only {} of groups within a gang", limits_.scheduler,
                         count_of(limits_.depth, "layer"));
    const auto inside = std::stable_partition(nest.children.begin(), nest.children.end(),
                                              [&](const Nest& child) { return !holds_any(child, pods); });
    std::move(inside, nest.children.end(), std::back_inserter(added.children));
    nest.children.erase(inside, nest.children.end());
    attach(added, constraint);
    const auto later =
        std::ranges::find_if(nest.children, [&](const Nest& child) { return child.pods[0] > pods[0]; });
    nest.children.insert(later, std::move(added));
    return "";
  }

  const GangSpec& workload_;
  const NestLimits& limits_;
};

std::vector<Nest> bare_gangs(const GangSpec& workload) {
  const GroupKind* sets = workload.tree.find(kSetKind);
  if (sets == nullptr) return {{nest_name(workload.name), workload.pods_of({})}};
  std::vector<Nest> gangs;
  for (size_t index = 0; index < sets->groups.size(); ++index) {
    const GroupId set{static_cast<int>(sets - workload.tree.kinds.data()), index};
    gangs.push_back({nest_name(workload.name_of(set)), workload.pods_of(set)});
  }
  return gangs;
}

}  // namespace

std::string nest_name(std::string text) {
  constexpr size_t kLongest = 63;
  for (char& c : text) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '-';
  while (text.ends_with('-')) text.pop_back();
  if (text.size() > kLongest)
    text = fmt::format("{}-{:08x}", text.substr(0, kLongest - 9), stable_hash(text) & 0xffffffff);
  return to_lower(text);
}

std::vector<TopologyLevel> scheduler_levels(const Topology& topology) {
  const int host = topology.depth_of(kHostnameLabel);
  return {topology.levels.begin(), host == 0 ? topology.levels.end() : topology.levels.begin() + host};
}

std::string why_withheld(const GangSpec& workload, size_t constraint, bool needs_topology) {
  const Constraint& asked = workload.constraints[constraint];
  if (!asked.overruled.empty()) return asked.overruled;
  if (needs_topology && std::ranges::count(scheduler_levels(workload.topology), asked.level) == 0)
    return fmt::format("{} is no level of a topology, down to the host", asked.level.key);
  return "";
}

Doc topology_object(const Topology& topology, const char* api_version) {
  Doc levels = Doc::array();
  for (const TopologyLevel& level : scheduler_levels(topology))
    levels.push(Doc::object({{"nodeLabel", level.key}}));
  return Doc::object({{"apiVersion", api_version},
                      {"kind", "Topology"},
                      {"metadata", Doc::object({{"name", topology.name}})},
                      {"spec", Doc::object({{"levels", std::move(levels)}})}});
}

std::vector<Nest> nest_gangs(const GangSpec& workload, const NestLimits& limits, Emission& emission) {
  std::vector<Nest> gangs = bare_gangs(workload);
  emission.members.resize(workload.pods.size());
  emission.not_propagated.resize(workload.constraints.size());
  Nester nester(workload, limits);
  for (const bool required : {true, false}) {
    for (int index = 0; index < std::ssize(workload.constraints); ++index) {
      if (workload.constraints[index].required != required) continue;
      std::string& why = emission.not_propagated[index] =
          why_withheld(workload, index, limits.needs_topology);
      if (!why.empty()) continue;
      const std::vector<int> pods = workload.pods_of(workload.constraints[index].group);
      const auto gang = std::ranges::find_if(gangs, [&](const Nest& nest) { return holds_all(nest, pods); });
      why = gang == gangs.end() ? "it spans several gangs" : nester.insert(*gang, 0, index, pods);
    }
  }
  return gangs;
}

void add_role_leaves(const GangSpec& workload, Nest& nest) {
  std::vector<int> taken;
  for (Nest& child : nest.children) {
    taken.insert(taken.end(), child.pods.begin(), child.pods.end());
    add_role_leaves(workload, child);
  }
  std::sort(taken.begin(), taken.end());
  std::map<std::string, std::vector<int>> by_role;
  for (const int pod : nest.pods) {
    if (!std::ranges::binary_search(taken, pod)) by_role[workload.pods[pod].role].push_back(pod);
  }
  if (nest.children.empty() && by_role.size() == 1) return;
  for (auto& [role, pods] : by_role)
    nest.children.push_back({nest_name(nest.name + "-" + role), std::move(pods)});
}

}  // namespace muster::placement
