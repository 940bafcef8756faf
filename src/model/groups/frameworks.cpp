#include "model/groups/frameworks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace muster {

RankGrid& RankGrid::add(std::string name, int size) {
  axes_.emplace_back(std::move(name), GridAxis{size, stride_});
  stride_ *= size;
  return *this;
}

std::vector<GridAxis> RankGrid::over(std::initializer_list<std::string_view> names) const {
  std::vector<GridAxis> spanned;
  for (const auto& [name, axis] : axes_) {
    if (axis.size > 1 && std::ranges::find(names, name) != names.end()) spanned.push_back(axis);
  }
  return spanned;
}

GroupKind kind_named(std::string name) {
  const auto is = [lower = to_lower(name)](const Strings& names) { return contains(names, lower); };
  GroupKind kind{.name = std::move(name), .wants_nvlink = is({"tp", "etp", "ep", "tensor", "expert"})};
  if (is({"ep", "expert"})) kind.traffic.collective = Pattern::kAllToAll;
  if (is({"pp", "pipe", "pipeline", "cp"})) kind.traffic.collective = Pattern::kSendReceive;
  if (is({"fsdp", "efsdp", "dp_shard", "shard", "pcp", "dcp"})) kind.traffic.collective = Pattern::kAllGather;
  return kind;
}

void add_grid_kind(GroupTree& tree, std::string name, std::vector<GridAxis> axes, bool tested,
                   const std::string& parent) {
  std::erase_if(axes, [](GridAxis axis) { return axis.size == 1; });
  if (axes.empty()) return;
  GroupKind kind = kind_named(std::move(name));
  if (tree.find(parent) != nullptr) kind.parent = parent;
  kind.tested = tested;
  kind.groups = grid_groups(tree.world_size, axes);
  kind.grid = std::move(axes);
  tree.kinds.push_back(std::move(kind));
}

int divide_exactly(std::string_view whole_name, int whole,
                   const std::vector<std::pair<std::string, int>>& sizes) {
  int rest = whole;
  bool exact = true;
  Strings factors;
  for (const auto& [name, size] : sizes) {
    exact = exact && rest % size == 0;
    rest /= size;
    if (size > 1) factors.push_back(fmt::format("{} {}", name, size));
  }
  if (!exact) throw InvalidInput("{}, {}, is not divisible by {}", whole_name, whole, join(factors, " x "));
  return rest;
}

const std::vector<Framework>& frameworks() {
  static const std::vector<Framework> all = {
      {"megatron", {"tp", "cp", "pp", "dp", "ep", "etp", "order"}, add_megatron_kinds},
      {"devicemesh", {"mesh"}, add_device_mesh_kinds},
      {"torchtitan", {"tp", "cp", "pp", "ep", "etp", "dpShard", "dpReplicate"}, add_torchtitan_kinds},
      {"vllm", {"tp", "pp", "dp", "pcp", "dcp", "expertParallel"}, add_vllm_kinds},
      {"deepspeed", {"tp", "pp", "dp", "ep", "dataBeforeExpert"}, add_deepspeed_kinds},
      {"grove", {}, add_grove_kinds},
  };
  return all;
}

}  // namespace muster
