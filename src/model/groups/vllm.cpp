#include "model/groups/frameworks.h"

namespace muster {

void add_vllm_kinds(const Doc& spec, const Roster& /*roster*/, GroupTree& tree) {
  const int tp = size_in(spec, "tp");
  const int pcp = size_in(spec, "pcp");
  const int dcp = size_in(spec, "dcp");
  const std::vector<std::pair<std::string, int>> sizes = {
      {"tp", tp}, {"pcp", pcp}, {"pp", size_in(spec, "pp")}, {"dp", size_in(spec, "dp")}};
  // What is left are further engines, which never talk to each other.
  divide_exactly("the world size", tree.world_size, sizes);
  RankGrid grid;
  for (const auto& [name, size] : sizes) grid.add(name, size);

  if (spec["expertParallel"].boolean()) add_grid_kind(tree, "ep", grid.over({"tp", "pcp", "dp"}));
  for (const char* name : {"tp", "pcp", "dp"}) add_grid_kind(tree, name, grid.over({name}), true, "ep");
  add_grid_kind(tree, "pp", grid.over({"pp"}));

  // Decode context parallelism adds no ranks: it takes runs of them, along pcp first and then along tp.
  if (dcp <= pcp) {
    divide_exactly("pcp", pcp, {{"dcp", dcp}});
    add_grid_kind(tree, "dcp", {{dcp, tp}});
  } else {
    divide_exactly("tp x pcp", tp * pcp, {{"dcp", dcp}});
    add_grid_kind(tree, "dcp", {{divide_exactly("dcp", dcp, {{"pcp", pcp}}), 1}, {pcp, tp}});
  }
}

}  // namespace muster
