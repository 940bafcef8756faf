
#include <algorithm>

#include "base/error.h"
#include "model/groups/frameworks.h"

namespace muster {
namespace {

/// Each stage's ranks are listed one tp lane after another. One kind cuts that list into runs of `length`,
/// and the other joins the ranks at equal places in the runs.
void cut_stages(int world_size, int stage_size, int tp, int length, GroupKind& runs, GroupKind& across) {
  const int lane_size = stage_size / tp;
  for (int stage = 0; stage < world_size; stage += stage_size) {
    const size_t first_across = across.groups.size();
    across.groups.resize(first_across + length);
    for (int place = 0; place < stage_size; ++place) {
      const int rank = stage + place % lane_size * tp + place / lane_size;
      if (place % length == 0) runs.groups.emplace_back();
      runs.groups.back().ranks.push_back(rank);
      across.groups[first_across + place % length].ranks.push_back(rank);
    }
  }
}

}  // namespace

void add_deepspeed_kinds(const Doc& spec, const Roster& /*roster*/, GroupTree& tree) {
  const int tp = size_in(spec, "tp");
  const int pp = size_in(spec, "pp");
  const int ep = size_in(spec, "ep");
  const int dp = divide_exactly("the world size", tree.world_size, {{"tp", tp}, {"pp", pp}});
  if (spec["dp"].integer(dp) != dp)
    throw InvalidInput("dp is {}, but {} ranks leave {}", spec["dp"].text(), tree.world_size, dp);
  RankGrid grid;
  grid.add("tp", tp).add("dp", dp).add("pp", pp);
  for (const char* name : {"tp", "dp", "pp"}) add_grid_kind(tree, name, grid.over({name}));
  if (ep == 1) return;

  const int edp = divide_exactly("the size of a pipeline stage", tp * dp, {{"ep", ep}});
  GroupKind experts = kind_named("ep");
  GroupKind replicas = kind_named("edp");
  if (spec["dataBeforeExpert"].boolean()) {
    cut_stages(tree.world_size, tp * dp, tp, edp, replicas, experts);
  } else {
    cut_stages(tree.world_size, tp * dp, tp, ep, experts, replicas);
  }
  for (GroupKind* kind : {&experts, &replicas}) {
    for (RankGroup& group : kind->groups) std::ranges::sort(group.ranks);
    if (kind->groups.front().ranks.size() > 1) tree.kinds.push_back(std::move(*kind));
  }
}

}  // namespace muster
