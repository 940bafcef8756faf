#include "features/placement/pod_needs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"

namespace muster::placement {
namespace {

constexpr const char* kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";

Selector read_selector(const Doc& labels, const Doc& expressions) {
  static const Strings operators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  auto selector = from_doc<Selector>(expressions);
  for (const LabelExpression& expression : selector) {
    if (!contains(operators, expression.op))
      throw InvalidInput("unknown operator '{}'; {}", expression.op, suggest(expression.op, operators));
  }
  for (const auto& [key, value] : labels.members()) selector.push_back({key, "In", {value.text()}});
  return selector;
}

std::vector<PodTerm> read_pod_terms(const Doc& affinity) {
  std::vector<PodTerm> terms;
  for (const Doc& written : affinity[kRequiredTerms].items()) {
    PodTerm& term =
        terms.emplace_back(PodTerm{.key = written["topologyKey"].text(),
                                   .same_labels = from_doc<Strings>(written["matchLabelKeys"]),
                                   .other_labels = from_doc<Strings>(written["mismatchLabelKeys"]),
                                   .namespaces = from_doc<Strings>(written["namespaces"]),
                                   .any_namespace = written["namespaceSelector"].is_object()});
    if (term.key.empty()) throw InvalidInput("a pod affinity term needs a topologyKey");
    if (const Doc& selector = written["labelSelector"]; selector.is_object())
      term.selector = read_selector(selector["matchLabels"], selector["matchExpressions"]);
  }
  return terms;
}

Amounts read_amounts(const Doc& quantities) {
  Amounts amounts;
  for (const auto& [resource, quantity] : quantities.members())
    amounts[resource] = parse_amount(resource, quantity.text());
  return amounts;
}

/// A limit stands in for a missing request.
Amounts container_requests(const Doc& container, bool host_network) {
  Amounts amounts = read_amounts(container["resources"]["requests"]);
  amounts.merge(read_amounts(container["resources"]["limits"]));
  for (const Doc& port : container["ports"].items()) {
    const int64_t number = port[host_network ? "containerPort" : "hostPort"].integer();
    const std::string protocol = port["protocol"].text();
    if (number > 0)
      amounts[fmt::format("{}{}/{}", kHostPortPrefix, number, protocol.empty() ? "TCP" : protocol)] = 1;
  }
  return amounts;
}

Amounts pod_requests(const Doc& spec) {
  const bool host_network = spec["hostNetwork"].boolean();
  Amounts running;
  Amounts peak;
  const auto raise_peak = [&](const Amounts& amounts) {
    for (const auto& [resource, amount] : amounts) peak[resource] = std::max(peak[resource], amount);
  };
  // Init containers run one at a time, beside the sidecars that came before them.
  for (const Doc& container : spec["initContainers"].items()) {
    Amounts with_it = running;
    add_amounts(with_it, container_requests(container, host_network));
    raise_peak(with_it);
    if (container["restartPolicy"].text() == "Always") running = with_it;
  }
  for (const Doc& container : spec["containers"].items())
    add_amounts(running, container_requests(container, host_network));
  raise_peak(running);
  peak.merge(read_amounts(spec["resources"]["limits"]));
  for (const auto& [resource, amount] : read_amounts(spec["resources"]["requests"])) peak[resource] = amount;
  add_amounts(peak, read_amounts(spec["overhead"]));
  for (auto& [resource, amount] : peak) {
    if (resource.starts_with(kHostPortPrefix)) amount = 1;
  }
  peak["pods"] = 1;
  std::erase_if(peak, [](const auto& entry) { return entry.second == 0; });
  return peak;
}

Strings unweighed_fields(const Doc& spec) {
  Strings fields;
  const auto any = [&](const char* list, const auto& test) {
    return std::ranges::any_of(spec[list].items(), test);
  };
  if (!spec["resourceClaims"].items().empty()) fields.emplace_back("resourceClaims");
  if (any("topologySpreadConstraints",
          [](const Doc& spread) { return spread["whenUnsatisfiable"].text() == "DoNotSchedule"; }))
    fields.emplace_back("topologySpreadConstraints");
  if (any("volumes", [](const Doc& volume) { return volume.has("persistentVolumeClaim"); }))
    fields.emplace_back("the node affinity of persistent volumes");
  return fields;
}

bool tolerates(const Toleration& toleration, const Taint& taint) {
  const Taint& named = toleration.taint;
  return (named.effect.empty() || named.effect == taint.effect) &&
         (named.key == taint.key || (named.key.empty() && toleration.any_value)) &&
         (toleration.any_value || named.value == taint.value);
}

}  // namespace

bool selects(const Selector& selector, const Labels& labels) {
  return std::ranges::all_of(selector, [&](const auto& expression) { return expression.holds(labels); });
}

PodTerm PodTerm::of_pod(const std::string& ns, const Labels& labels) const {
  PodTerm term{.key = key, .selector = selector, .namespaces = namespaces, .any_namespace = any_namespace};
  if (term.namespaces.empty()) term.namespaces = {ns};
  for (const auto& [names, op] : {std::pair(&same_labels, "In"), std::pair(&other_labels, "NotIn")}) {
    for (const std::string& name : *names) {
      if (term.selector && labels.contains(name)) term.selector->push_back({name, op, {labels.at(name)}});
    }
  }
  return term;
}

bool PodTerm::matches(const std::string& ns, const Labels& labels) const {
  return selector && (any_namespace || contains(namespaces, ns)) && selects(*selector, labels);
}

bool PodNeeds::names_its_node() const {
  const auto names_one = [](const LabelExpression& field) {
    return field.op == "In" && field.values.size() == 1;
  };
  return node_terms && std::ranges::all_of(*node_terms, [&](const NodeTerm& term) {
           return std::ranges::any_of(term.fields, names_one);
         });
}

std::string PodNeeds::objection_to(const Node& node) const {
  if (!selects(node_selector, node.labels)) return "outside its nodeSelector";
  const auto suits = [&](const NodeTerm& term) {
    return !(term.labels.empty() && term.fields.empty()) && selects(term.labels, node.labels) &&
           (term.fields.empty() || selects(term.fields, {{"metadata.name", node.name}}));
  };
  if (node_terms && std::ranges::none_of(*node_terms, suits)) return "outside its node affinity";
  for (const Taint& taint : node.taints) {
    const auto covers = [&](const Toleration& toleration) { return tolerates(toleration, taint); };
    if (taint.effect != "PreferNoSchedule" && std::ranges::none_of(tolerations, covers))
      return "tainted " + taint.key;
  }
  return "";
}

PodNeeds read_pod_needs(const Doc& spec) {
  const Doc& affinity = spec["affinity"];
  PodNeeds needs{.requests = pod_requests(spec),
                 .node_selector = read_selector(spec["nodeSelector"], Doc()),
                 .affinity = read_pod_terms(affinity["podAffinity"]),
                 .anti_affinity = read_pod_terms(affinity["podAntiAffinity"]),
                 .unweighed = unweighed_fields(spec)};
  if (const Doc& required = affinity["nodeAffinity"][kRequiredTerms]; required.is_object()) {
    needs.node_terms.emplace();
    for (const Doc& term : required["nodeSelectorTerms"].items()) {
      needs.node_terms->push_back(
          {read_selector(Doc(), term["matchExpressions"]), read_selector(Doc(), term["matchFields"])});
    }
  }
  if (const std::string node = spec["nodeName"].text(); !node.empty()) {
    if (!needs.node_terms) needs.node_terms.emplace(1);
    for (NodeTerm& term : *needs.node_terms) term.fields.push_back({"metadata.name", "In", {node}});
  }
  for (const Doc& toleration : spec["tolerations"].items())
    needs.tolerations.push_back({from_doc<Taint>(toleration), toleration["operator"].text() == "Exists"});
  return needs;
}

std::string PodTerm::identity() const {
  return to_json(Doc::array({key, to_doc(selector), to_doc(namespaces), any_namespace}));
}

}  // namespace muster::placement
