// Any source gives a graph or an InvalidInput. A graph can be checked and merged, and what is written from it
// reads back with the same nodes.

#include <algorithm>

#include "base/error.h"
#include "fuzz.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/json.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/slurm_writer.h"
#include "model/cluster/topology/sources.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  using namespace muster::topology;
  std::vector<Source> sources;
  try {
    for (const std::string_view text : split(fuzz::as_text(data, size), '\f'))
      sources.push_back({"input", read_source(text, "n0.txt")});
  } catch (const InvalidInput&) {
    return 0;
  }
  const Graph graph = merge(std::move(sources));
  review(graph);
  fuzz::require(graph_to_doc(graph_from_doc(graph_to_doc(graph), "json")) == graph_to_doc(graph),
                "the JSON form reads back");
  // The writer adds up to three tiers of its own.
  const auto is_deep = [](const Node& node) { return std::ssize(node.switches) > kMaxTiers - 3; };
  if (graph.cluster.nodes().empty() || std::ranges::any_of(graph.cluster.nodes(), is_deep)) return 0;
  for (const SlurmForm form : {SlurmForm::kTree, SlurmForm::kYaml}) {
    const Graph again = read_source(write_slurm_file(graph, {.form = form}).text, "written");
    fuzz::require(
        std::ranges::equal(again.cluster.nodes(), graph.cluster.nodes(), {}, &Node::name, &Node::name),
        "a written file holds every node");
  }
  return 0;
}
