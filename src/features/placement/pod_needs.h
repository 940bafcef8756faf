#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/placement/quantity.h"
#include "formats/doc/doc.h"
#include "model/cluster/target.h"

namespace muster::placement {

/// Every expression must hold. Beside In, NotIn, Exists and DoesNotExist there are Gt and Lt.
using Selector = std::vector<LabelExpression>;
bool selects(const Selector& selector, const Labels& labels);

/// One alternative of a required node affinity.
struct NodeTerm {
  Selector labels;
  /// Over metadata.name.
  Selector fields;
};

/// A term of a required pod affinity or anti-affinity.
struct PodTerm {
  /// The node label whose value the pods must, or must not, share.
  std::string key;
  /// Nothing selects no pod.
  std::optional<Selector> selector;
  /// Labels whose value must be the same as, or differ from, that of the term's own pod.
  Strings same_labels;
  Strings other_labels;
  /// Empty for the pod's own, unless `any_space`.
  Strings namespaces;
  bool any_namespace = false;

  /// With the labels and the namespace of its own pod filled in.
  PodTerm of_pod(const std::string& ns, const Labels& labels) const;
  /// For a term that of_pod gave.
  bool matches(const std::string& ns, const Labels& labels) const;
  /// Likewise: the same for terms that ask the same.
  std::string identity() const;
};

struct Toleration {
  Taint taint;
  bool any_value = false;
};

/// A node has one of each resource with this prefix.
inline constexpr std::string_view kHostPortPrefix = "host port ";

/// What a pod asks of its node.
struct PodNeeds {
  /// As kube-scheduler counts them, with the pod's slot and its host ports.
  Amounts requests;
  Selector node_selector;
  /// Nothing if it has no required node affinity.
  std::optional<std::vector<NodeTerm>> node_terms;
  std::vector<Toleration> tolerations;
  std::vector<PodTerm> affinity;
  std::vector<PodTerm> anti_affinity;
  /// The fields of its spec that bind kube-scheduler, and that placement does not weigh.
  Strings unweighed;

  /// Whether its affinity leaves it one node, by name.
  bool names_its_node() const;
  /// Why its selectors or the node's taints keep it off `node`, to follow "3 nodes". Empty if they do not.
  std::string objection_to(const Node& node) const;
};

/// Throws InvalidInput with the cause alone.
PodNeeds read_pod_needs(const Doc& spec);

}  // namespace muster::placement
