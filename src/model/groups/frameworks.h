#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "formats/doc/doc.h"
#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster {

/// Ranks laid out along named axes, the fastest first.
class RankGrid {
 public:
  RankGrid& add(std::string name, int size);
  /// What a group over these axes spans. Those of size 1 are left out.
  std::vector<GridAxis> over(std::initializer_list<std::string_view> names) const;

 private:
  std::vector<std::pair<std::string, GridAxis>> axes_;
  int stride_ = 1;
};

/// A kind with no groups yet, and the traffic that frameworks usually mean by its name.
GroupKind kind_named(std::string name);

/// Adds the kind whose groups span `axes`, unless each would be a single rank. `parent` counts only if the
/// tree has it.
void add_grid_kind(GroupTree& tree, std::string name, std::vector<GridAxis> axes, bool tested = true,
                   const std::string& parent = "");

/// `whole` over the product of `sizes`. Throws InvalidInput, which names them, unless that is exact.
int divide_exactly(std::string_view whole_name, int whole,
                   const std::vector<std::pair<std::string, int>>& sizes);

/// A layout's setting; 1 if it is not given.
inline int size_in(const Doc& spec, std::string_view name) { return static_cast<int>(spec[name].integer(1)); }

/// Knows how one framework forms its groups.
struct Framework {
  std::string name;
  /// The settings of a layout that it reads.
  Strings settings;
  /// Throws InvalidInput where the framework itself would refuse.
  void (*add_kinds)(const Doc& spec, const Roster& roster, GroupTree& tree);
};
const std::vector<Framework>& frameworks();

void add_megatron_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);
void add_device_mesh_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);
void add_torchtitan_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);
void add_vllm_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);
void add_deepspeed_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);
void add_grove_kinds(const Doc& spec, const Roster& roster, GroupTree& tree);

}  // namespace muster
