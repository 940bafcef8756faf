// Any text is a layout, a command line or a map, or else an InvalidInput; and a tree survives being written
// as a map.

#include "base/error.h"
#include "formats/doc/write.h"
#include "fuzz.h"
#include "model/groups/group_map.h"
#include "model/groups/layout.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string text(fuzz::as_text(data, size));
  GroupMap map{.roster = {.members = {{.name = "a"}, {.name = "b"}, {.name = "c"}}}};
  assign_ranks_in_blocks(map.roster, 8);
  try {
    read_map(text, "input");
  } catch (const InvalidInput&) {
  }
  try {
    const std::optional<JobLayout> layout = layout_of_command({text}, {});
    map.tree = build_tree(layout ? *layout : read_layout(text, "input"), map.roster);
  } catch (const InvalidInput&) {
    return 0;
  }
  const GroupTree again = read_map(to_json(map_to_doc(map)), "map").tree;
  for (size_t i = 0; i < map.tree.kinds.size(); ++i) {
    fuzz::require(group_of_rank(again.kinds.at(i), again.world_size) ==
                      group_of_rank(map.tree.kinds[i], again.world_size),
                  "a map gives back the groups that it was made from");
  }
  return 0;
}
