// Megatron-Core lays two grids over the same ranks: one for the dense layers and one for the experts.

#include <map>

#include "base/error.h"
#include "model/groups/frameworks.h"

namespace muster {
namespace {

RankGrid megatron_grid(const std::string& order, std::map<std::string, int> sizes) {
  const Strings known = {"tp", "cp", "ep", "dp", "pp"};

  RankGrid grid;
  for (const std::string_view name : split(order, '-')) {
    if (!contains(known, name))
      throw InvalidInput("the order '{}' has the unknown axis '{}'; {}", printable(order), printable(name),
                         suggest(name, known));
    auto axis = sizes.extract(std::string(name));
    if (!axis) throw InvalidInput("the order '{}' has {} twice", order, name);
    grid.add(axis.key(), axis.mapped());
  }
  for (const auto& [name, size] : sizes) {
    if (size > 1) throw InvalidInput("the order '{}' lacks {}, whose size is {}", order, name, size);
  }
  return grid;
}

}  // namespace

void add_megatron_kinds(const Doc& spec, const Roster& /*roster*/, GroupTree& tree) {
  const int tp = size_in(spec, "tp");
  const int cp = size_in(spec, "cp");
  const int pp = size_in(spec, "pp");
  const int ep = size_in(spec, "ep");
  const int etp = static_cast<int>(spec["etp"].integer(tp));
  const std::string order = spec["order"].is_null() ? "tp-cp-ep-dp-pp" : to_lower(spec["order"].text());
  const int dp = divide_exactly("the world size", tree.world_size, {{"tp", tp}, {"cp", cp}, {"pp", pp}});
  const int edp = divide_exactly("the world size", tree.world_size, {{"etp", etp}, {"ep", ep}, {"pp", pp}});
  if (spec["dp"].integer(dp) != dp)
    throw InvalidInput("dp is {}, but {} ranks leave {}", spec["dp"].text(), tree.world_size, dp);

  const RankGrid dense = megatron_grid(order, {{"tp", tp}, {"cp", cp}, {"ep", 1}, {"dp", dp}, {"pp", pp}});
  const RankGrid expert = megatron_grid(order, {{"tp", etp}, {"cp", 1}, {"ep", ep}, {"dp", edp}, {"pp", pp}});
  if (!order.ends_with("pp") && pp > 1 && edp != dp)
    throw InvalidInput(
        "with an order that does not end in 'pp', Megatron needs dp and edp to be equal, and "
        "they are {} and {}",
        dp, edp);
  if (dense.over({"pp"}) != expert.over({"pp"}))
    throw InvalidInput("the order '{}' gives dense and expert layers different pp groups", order);

  // Gradients are reduced over dp and cp together. A dense model sends nothing in the expert groups.
  const bool has_experts = ep > 1 || etp != tp;
  add_grid_kind(tree, "tp", dense.over({"tp"}));
  add_grid_kind(tree, "dp-cp", dense.over({"dp", "cp"}), cp > 1);
  add_grid_kind(tree, "cp", dense.over({"cp"}), true, "dp-cp");
  add_grid_kind(tree, "dp", dense.over({"dp"}), cp == 1, "dp-cp");
  add_grid_kind(tree, "pp", dense.over({"pp"}));
  add_grid_kind(tree, "ep", expert.over({"ep"}));
  add_grid_kind(tree, "etp", expert.over({"tp"}), has_experts);
  add_grid_kind(tree, "edp", expert.over({"dp"}), has_experts);
}

}  // namespace muster
