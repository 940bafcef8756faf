#include "features/placement/emit/emit.h"

#include <algorithm>
#include <set>

#include "features/placement/emit/joining.h"
#include "features/placement/emit/nest.h"
#include "formats/doc/fields.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::placement {
namespace {

constexpr const char* kSubgroupLabel = "muster.dev/subgroup";
constexpr const char* kWorkloadLabel = "muster.dev/workload";

class GangEmitter {
 public:
  GangEmitter(const GangSpec& workload, const std::string& queue) : workload_(workload), queue_(queue) {}

  Emission grove() {
    for (Nest& gang :
         nest_gangs(workload_, {.scheduler = "Grove", .depth = 2, .needs_topology = false}, emission_)) {
      add_role_leaves(workload_, gang);
      if (gang.children.empty()) gang.children.push_back({gang.name, gang.pods});
      Doc groups = Doc::array();
      Doc configs = Doc::array();
      for (const Nest& child : gang.children) {
        Doc names = Doc::array();
        for (const Nest& leaf : child.children) {
          groups.push(grove_pod_group(leaf));
          names.push(leaf.name);
        }
        if (child.children.empty()) {
          groups.push(grove_pod_group(child));
        } else {
          configs.push(with_grove_pack(
              child, Doc::object({{"name", child.name}, {"podGroupNames", std::move(names)}})));
        }
      }
      Doc spec = with_grove_pack(gang, Doc::object({{"podgroups", std::move(groups)}}));
      if (!configs.items().empty()) spec.add("topologyConstraintGroupConfigs", std::move(configs));
      Doc& object = add_object("scheduler.grove.io/v1alpha1", "PodGang", gang, std::move(spec));
      if (!workload_.topology.name.empty())
        object.find("metadata")
            ->set("annotations", Doc::object({{"grove.io/topology-name", workload_.topology.name}}));
      for (const int pod : gang.pods) emission_.members[pod].labels["grove.io/podgang"] = gang.name;
    }
    return std::move(emission_);
  }

  Emission kai() {
    if (!workload_.topology.name.empty())
      emission_.objects.push_back(topology_object(workload_.topology, "kai.scheduler/v1alpha1"));
    for (Nest& gang : nest_gangs(workload_, {.scheduler = "KAI", .depth = SIZE_MAX}, emission_)) {
      if (!gang.children.empty()) add_role_leaves(workload_, gang);
      Doc spec = with_kai_levels(gang, Doc::object({{"minMember", gang.pods.size()}}));
      const std::string queue = queue_.empty() ? scheduling::kKaiUsualQueue : queue_;
      spec.add("queue", queue);
      Doc subgroups = Doc::array();
      for (const Nest& child : gang.children) add_kai_subgroups(child, "", subgroups);
      if (!gang.children.empty()) spec.add("subGroups", std::move(subgroups));
      add_object(scheduling::kKaiGroupVersion, "PodGroup", gang, std::move(spec));
      for (const int pod : gang.pods) {
        emission_.members[pod].annotations[scheduling::kKaiGroupAnnotation] = gang.name;
        emission_.members[pod].annotations[scheduling::kKaiSkipGrouping] = "true";
        emission_.members[pod].labels[scheduling::kKaiQueueLabel] = queue;
      }
    }
    return std::move(emission_);
  }

  Emission volcano() {
    for (const Nest& gang :
         nest_gangs(workload_, {.scheduler = "Volcano", .depth = 1, .both = false}, emission_)) {
      Doc spec = with_volcano_tier(
          gang, Doc::object({{"minMember", gang.pods.size()}, {"minResources", resources_of(gang)}}));
      if (!queue_.empty()) spec.add("queue", queue_);
      Doc policies = Doc::array();
      for (const Nest& child : gang.children) {
        // Volcano forms a subgroup for each value of matchLabelKeys, and none without such a key.
        policies.push(with_volcano_tier(child, Doc::object({{"name", child.name},
                                                            {"subGroupSize", child.pods.size()},
                                                            {"minSubGroups", 1},
                                                            {"matchLabelKeys", Doc::array({kWorkloadLabel})},
                                                            {"labelSelector", selector_of(child, gang)}})));
      }
      if (!gang.children.empty()) spec.add("subGroupPolicy", std::move(policies));
      add_object(scheduling::kVolcanoGroupVersion, "PodGroup", gang, std::move(spec));
      for (const int pod : gang.pods) {
        emission_.members[pod].annotations[scheduling::kVolcanoGroupAnnotation] = gang.name;
        if (!gang.children.empty()) emission_.members[pod].labels[kWorkloadLabel] = gang.name;
      }
    }
    return std::move(emission_);
  }

 private:
  Doc& add_object(const char* api_version, const char* kind, const Nest& gang, Doc spec) {
    if (!workload_.priority_class.empty()) spec.add("priorityClassName", workload_.priority_class);
    return emission_.objects.emplace_back(
        Doc::object({{"apiVersion", api_version},
                     {"kind", kind},
                     {"metadata", Doc::object({{"name", gang.name}, {"namespace", workload_.ns}})},
                     {"spec", std::move(spec)}}));
  }

  /// The nest's label keys under the given names.
  Doc keys_of(const Nest& nest, const char* required, const char* preferred) const {
    Doc keys = Doc::object();
    if (nest.required >= 0) keys.add(required, workload_.constraints[nest.required].level.key);
    if (nest.preferred >= 0) keys.add(preferred, workload_.constraints[nest.preferred].level.key);
    return keys;
  }

  Doc with_grove_pack(const Nest& nest, Doc entry) const {
    const Doc keys = keys_of(nest, "required", "preferred");
    if (!keys.members().empty()) entry.add("topologyConstraint", Doc::object({{"packConstraint", keys}}));
    return entry;
  }

  Doc grove_pod_group(const Nest& leaf) const {
    Doc references = Doc::array();
    for (const int pod : leaf.pods)
      references.push(Doc::object({{"namespace", workload_.ns}, {"name", workload_.pods[pod].name}}));
    return with_grove_pack(leaf, Doc::object({{"name", leaf.name},
                                              {"minReplicas", leaf.pods.size()},
                                              {"podReferences", std::move(references)}}));
  }

  Doc with_kai_levels(const Nest& nest, Doc entry) const {
    Doc keys = keys_of(nest, "requiredTopologyLevel", "preferredTopologyLevel");
    if (keys.members().empty()) return entry;
    keys.add("topology", workload_.topology.name);
    entry.add("topologyConstraint", std::move(keys));
    return entry;
  }

  /// Only leaves have pods, and so a minMember.
  void add_kai_subgroups(const Nest& nest, const std::string& parent, Doc& subgroups) {
    Doc entry = Doc::object({{"name", nest.name}});
    if (!parent.empty()) entry.add("parent", parent);
    if (nest.children.empty()) {
      entry.add("minMember", nest.pods.size());
      for (const int pod : nest.pods)
        emission_.members[pod].labels[scheduling::kKaiSubgroupLabel] = nest.name;
    }
    subgroups.push(with_kai_levels(nest, std::move(entry)));
    for (const Nest& child : nest.children) add_kai_subgroups(child, nest.name, subgroups);
  }

  Doc with_volcano_tier(const Nest& nest, Doc entry) const {
    const int constraint = nest.required >= 0 ? nest.required : nest.preferred;
    if (constraint < 0) return entry;
    entry.add("networkTopology",
              Doc::object({{"mode", nest.required >= 0 ? "hard" : "soft"},
                           {"highestTierName", workload_.constraints[constraint].level.domain}}));
    return entry;
  }

  Doc resources_of(const Nest& gang) const {
    Amounts total;
    for (const int pod : gang.pods) add_amounts(total, workload_.needs[workload_.pods[pod].needs].requests);
    Doc quantities = Doc::object();
    for (const auto& [resource, amount] : total) {
      if (!resource.starts_with(kHostPortPrefix)) quantities.add(resource, format_amount(resource, amount));
    }
    return quantities;
  }

  /// By labels that the pods have anyway, if those single them out; else by one that they must be given.
  Doc selector_of(const Nest& nest, const Nest& gang) {
    const auto values_in = [&](const Nest& some, const std::string& key) {
      std::set<std::string> values;
      for (const int pod : some.pods) {
        const Labels& labels = workload_.pods[pod].labels;
        values.insert(labels.contains(key) ? labels.at(key) : "");
      }
      return values;
    };
    std::vector<int> selected = gang.pods;
    Doc selector;
    // Labels with one value come first, and lists of values only where those do not suffice.
    for (const bool as_list : {false, true}) {
      for (const auto& label : workload_.pods[nest.pods[0]].labels) {
        const std::string& key = label.first;
        const std::set<std::string> values = values_in(nest, key);
        if (values.contains("") || as_list != (values.size() > 1) || values == values_in(gang, key)) continue;
        const size_t dropped = std::erase_if(
            selected, [&](int pod) { return !values.contains(*values_in({.pods = {pod}}, key).begin()); });
        if (as_list && dropped == 0) continue;
        Doc part = selector[as_list ? "matchExpressions" : "matchLabels"];
        as_list ? part.push(Doc::object({{"key", key},
                                         {"operator", "In"},
                                         {"values", to_doc(Strings(values.begin(), values.end()))}}))
                : part.set(key, label.second);
        selector.set(as_list ? "matchExpressions" : "matchLabels", std::move(part));
      }
    }
    if (selected == nest.pods) return selector;
    for (const int pod : nest.pods) emission_.members[pod].labels[kSubgroupLabel] = nest.name;
    return Doc::object({{"matchLabels", Doc::object({{kSubgroupLabel, nest.name}})}});
  }

  const GangSpec& workload_;
  const std::string& queue_;
  Emission emission_;
};

}  // namespace

Emission emit(const GangSpec& workload, const Doc* manifest, EmitTarget scheduler, const std::string& queue,
              const std::vector<Doc>& pods) {
  if (scheduler == EmitTarget::kKueue) return emit_kueue(workload, manifest, queue);
  GangEmitter emitter(workload, queue);
  Emission emission = scheduler == EmitTarget::kGrove ? emitter.grove()
                      : scheduler == EmitTarget::kKai ? emitter.kai()
                                                      : emitter.volcano();
  // KAI is the scheduler that reads Grove's PodGangs.
  add_joined_workload(workload, manifest, pods,
                      scheduler == EmitTarget::kVolcano ? "volcano" : "kai-scheduler", emission);
  if (scheduler == EmitTarget::kVolcano && !workload.constraints.empty())
    emission.warnings.emplace_back(
        "Volcano needs the cluster's HyperNodes once: muster topology write --format hypernodes");
  return emission;
}

}  // namespace muster::placement
