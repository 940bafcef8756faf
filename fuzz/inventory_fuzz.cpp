// Any inventory gives nodes or an InvalidInput, and the nodes' names survive being written as a host list.

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "fuzz.h"
#include "model/cluster/inventory.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  Strings names;
  try {
    const Cluster cluster = read_inventory(fuzz::as_text(data, size), "input");
    for (const Node& node : cluster.nodes()) {
      fuzz::require(cluster.find(node.name) == &node, "every node is found by its name");
      names.push_back(node.name);
    }
  } catch (const InvalidInput&) {
    return 0;
  }
  Strings again = expand_hostlist(compress_hostlist(names));
  std::ranges::sort(again, natural_less);
  fuzz::require(again == names, "a host list expands to the names that it was made from");
  return 0;
}
