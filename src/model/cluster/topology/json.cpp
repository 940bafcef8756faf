#include "model/cluster/topology/json.h"

#include <set>

#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "model/cluster/topology/outline.h"

namespace muster::topology {
namespace {

constexpr const char* kGraphKind = "TopologyGraph";

/// A node with the fields that a run leaves out.
struct WholeNode : Node {
  static void fields(auto& self, auto&& field) {
    Node::fields(self, field);
    field("allocatable", self.allocatable);
    field("trueConditions", self.true_conditions);
  }
};

void check_graph(const Graph& graph) {
  for (const Node& node : graph.cluster.nodes()) {
    check_node_name(node.name);
    if (std::ssize(node.switches) > kMaxTiers)
      throw InvalidInput("{} has more than {} tiers of switches", node.name, kMaxTiers);
  }
  std::set<std::string_view> names;
  for (const Switch& one : graph.switches) {
    if (!names.insert(one.name).second) throw InvalidInput("the switch '{}' is listed twice", one.name);
  }
  for (const Link& link : graph.links) {
    for (const Port* port : {&link.lower, &link.upper}) {
      if (port->on_switch() && !names.contains(port->owner))
        throw InvalidInput("a link leads to the switch '{}', which is not listed", port->owner);
    }
  }
}

}  // namespace

Doc graph_to_doc(const Graph& graph) {
  Doc cliques = Doc::array();
  for (const Clique& clique : cliques_of(graph.cluster))
    cliques.push(Doc::object({{"name", clique.name}, {"nodes", to_doc(clique.nodes)}}));
  Doc doc = Doc::object({{"apiVersion", "muster.dev/v1alpha1"}, {"kind", kGraphKind}});
  Doc nodes = Doc::array();
  for (const Node& node : graph.cluster.nodes()) nodes.push(to_doc(WholeNode{node}));
  doc.add("nodes", std::move(nodes));
  doc.add("cliques", std::move(cliques));
  merge_into(doc, to_doc<Network>(graph));
  doc.add("blocks", to_doc(graph.blocks));
  doc.add("blockSizes", to_doc(graph.block_sizes));
  return doc;
}

bool is_graph_doc(const Doc& doc) { return doc["kind"].text() == kGraphKind; }

Graph graph_from_doc(const Doc& doc, std::string_view source) {
  try {
    std::vector<Node> nodes;
    for (const Doc& node : doc["nodes"].items()) nodes.push_back(from_doc<WholeNode>(node));
    Graph graph{.cluster = Cluster(std::move(nodes)),
                .blocks = from_doc<std::vector<Block>>(doc["blocks"]),
                .block_sizes = from_doc<std::vector<int64_t>>(doc["blockSizes"])};
    static_cast<Network&>(graph) = from_doc<Network>(doc);
    check_graph(graph);
    return graph;
  } catch (const InvalidInput& error) {
    throw InvalidInput("{}: {}", source, error.what());
  }
}

}  // namespace muster::topology
