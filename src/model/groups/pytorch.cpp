// PyTorch's DeviceMesh, and torchtitan, which is built on it.

#include <algorithm>

#include "base/error.h"
#include "model/groups/frameworks.h"

namespace muster {
namespace {

using MeshSizes = std::vector<std::pair<std::string, int>>;

/// Gives the one axis of size -1, if any, what the others leave.
void fill_world(MeshSizes& sizes, int world_size) {
  MeshSizes fixed = sizes;
  const size_t open = std::erase_if(fixed, [](const auto& axis) { return axis.second == -1; });
  if (open > 1) throw InvalidInput("only one axis may have the size -1");
  const int rest = divide_exactly("the world size", world_size, fixed);
  if (open == 0 && rest != 1)
    throw InvalidInput("the sizes multiply to {}, and the world size is {}; -1 takes what is left",
                       world_size / rest, world_size);
  for (auto& [name, size] : sizes) size = size == -1 ? rest : size;
}

MeshSizes read_mesh(const std::string& text) {
  MeshSizes sizes;
  for (const std::string_view piece : split(text, ',')) {
    const auto parts = split(piece, '=');
    const int64_t size = parts.size() == 2 ? parse_int(trim(parts[1])).value_or(0) : 0;
    if (trim(parts[0]).empty() || size == 0 || size < -1 || size > kMaxWorldSize)
      throw InvalidInput("mesh: '{}' is not NAME=SIZE, as in pp=2,dp=-1,tp=8", printable(piece));
    if (std::ranges::count(sizes, trim(parts[0]), &MeshSizes::value_type::first) > 0)
      throw InvalidInput("mesh: '{}' stands twice", printable(trim(parts[0])));
    sizes.emplace_back(trim(parts[0]), size);
  }
  return sizes;
}

}  // namespace

void add_device_mesh_kinds(const Doc& spec, const Roster& /*roster*/, GroupTree& tree) {
  if (spec["mesh"].is_null()) throw InvalidInput("devicemesh needs a mesh, such as pp=2,dp=-1,tp=8");
  MeshSizes sizes = read_mesh(spec["mesh"].text());
  fill_world(sizes, tree.world_size);
  RankGrid grid;
  // Row-major: the last name is the fastest.
  std::ranges::reverse(sizes);
  for (const auto& [name, size] : sizes) add_grid_kind(tree, name, grid.add(name, size).over({name}));
}

void add_torchtitan_kinds(const Doc& spec, const Roster& /*roster*/, GroupTree& tree) {
  MeshSizes sizes = {{"tp", size_in(spec, "tp")},
                     {"cp", size_in(spec, "cp")},
                     {"dp_shard", spec["dpShard"].integer(-1)},
                     {"dp_replicate", size_in(spec, "dpReplicate")},
                     {"pp", size_in(spec, "pp")}};
  if (sizes[2].second == 0) throw InvalidInput("dpShard must be at least 1, or -1 for what is left");
  fill_world(sizes, tree.world_size);
  RankGrid dense;
  for (const auto& [name, size] : sizes) dense.add(name, size);
  add_grid_kind(tree, "tp", dense.over({"tp"}));
  add_grid_kind(tree, "fsdp", dense.over({"dp_shard", "cp"}));
  add_grid_kind(tree, "cp", dense.over({"cp"}), true, "fsdp");
  add_grid_kind(tree, "dp_replicate", dense.over({"dp_replicate"}));
  add_grid_kind(tree, "pp", dense.over({"pp"}));

  const int ep = size_in(spec, "ep");
  const int etp = size_in(spec, "etp");
  if (ep == 1) return;
  const int efsdp = divide_exactly("dp_shard x cp x tp", sizes[0].second * sizes[1].second * sizes[2].second,
                                   {{"etp", etp}, {"ep", ep}});
  RankGrid expert;
  expert.add("etp", etp).add("ep", ep).add("efsdp", efsdp);
  for (const char* name : {"ep", "etp", "efsdp"}) add_grid_kind(tree, name, expert.over({name}));
}

}  // namespace muster
