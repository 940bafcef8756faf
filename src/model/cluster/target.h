#pragma once

#include <string>
#include <vector>

#include "model/cluster/cluster.h"

namespace muster {

struct LabelExpression {
  std::string key;
  /// In, NotIn, Exists or DoesNotExist; for a pod also Gt or Lt.
  std::string op;
  Strings values;

  bool holds(const Labels& labels) const;

  static void fields(auto& self, auto&& field) {
    field("key", self.key);
    field("operator", self.op);
    field("values", self.values);
  }
};

/// Which nodes to test. Every part must hold; an empty target is every node.
struct Target {
  Labels node_selector;
  std::vector<LabelExpression> match_expressions;
  Strings node_names;
  /// An empty value or effect matches any.
  std::vector<Taint> taint_selectors;

  static void fields(auto& self, auto&& field) {
    field("nodeSelector", self.node_selector);
    field("matchExpressions", self.match_expressions);
    field("nodeNames", self.node_names);
    field("taintSelectors", self.taint_selectors);
  }
};

/// The matching nodes, in the cluster's order.
std::vector<const Node*> select_nodes(const Cluster& cluster, const Target& target);

/// Whether the target asks for cordoned nodes, by naming the taint that cordoning sets.
bool targets_cordoned_nodes(const Target& target);

/// For a target that matches nothing: how many nodes each of its parts matches alone.
std::string explain_empty_target(const Cluster& cluster, const Target& target);

/// Made-up nodes that match `target`, in two racks, for previewing a manifest with no cluster at hand.
/// `gpu_model` and `platform` may be empty: the target's own model, else H100, and no cloud.
/// Throws InvalidInput for an unknown platform.
std::vector<Node> stand_in_nodes(const Target& target, size_t count, const std::string& gpu_model,
                                 const std::string& platform);

}  // namespace muster
