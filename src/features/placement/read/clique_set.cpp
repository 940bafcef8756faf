#include <fmt/core.h>

#include <algorithm>

#include "features/placement/read/clique_set_template.h"
#include "features/placement/read/manifest_parts.h"
#include "formats/doc/fields.h"
#include "model/groups/launcher_keys.h"

namespace muster::placement {
namespace {

/// One PodClique: a clique of the template, in one replica of the set and of its scaling group.
struct CliqueInstance {
  int64_t set_replica = 0;
  size_t clique = 0;
  int64_t group_replica = 0;
};

class SetReader {
 public:
  SetReader(const Doc& object, const ReadContext& reading)
      : reading_(reading), read_(read_set_template(object, reading)) {
    workload_ = {.kind = "PodCliqueSet",
                 .ns = namespace_for(object, reading),
                 .name = read_.set.name,
                 .priority_class = (*read_.set.written)["priorityClassName"].text(),
                 .topology = read_.topology};
    if (object["spec"]["replicas"].is_null())
      workload_.warnings.emplace_back(
          "spec.replicas is not set, so Grove would make no pods; one replica is taken");
    for (const SetPart& clique : read_.cliques) {
      try {
        workload_.needs.push_back(read_pod_needs((*clique.written)["spec"]["podSpec"]));
      } catch (const InvalidInput& error) {
        throw fault_at(reading, *clique.written, fmt::format("{}: {}", clique.title, error.what()));
      }
    }
  }

  GangSpec read() {
    if (reading_.running != nullptr) {
      find_pods();
    } else {
      for (int64_t replica = 0; replica < read_.set.replicas; ++replica) make_pods(replica);
    }
    workload_.rank_remaining_pods();
    add_groups(kSetKind, "", sets_);
    add_groups("scaling-group", kSetKind, groups_);
    add_groups("clique", kSetKind, cliques_);
    constrain_by_affinity(workload_);
    return std::move(workload_);
  }

 private:
  /// The groups of one kind, each with the part that it is a replica of.
  struct Replicas {
    std::map<std::string, size_t> index_of;
    std::vector<std::pair<std::string, std::vector<int>>> pods;
    std::vector<const SetPart*> parts;

    void add(const std::string& name, const SetPart& part, int pod) {
      const auto [entry, is_new] = index_of.try_emplace(name, pods.size());
      if (is_new) {
        pods.emplace_back(name, std::vector<int>());
        parts.push_back(&part);
      }
      pods[entry->second].second.push_back(pod);
    }
  };

  std::string set_name(const CliqueInstance& instance) const {
    return fmt::format("{}-{}", workload_.name, instance.set_replica);
  }
  /// The scaling group's name if the clique has one, and else the set's.
  std::string owner_name(const CliqueInstance& instance) const {
    const int group = read_.cliques[instance.clique].group;
    return group < 0 ? set_name(instance)
                     : fmt::format("{}-{}-{}", set_name(instance), read_.groups[group].name,
                                   instance.group_replica);
  }
  std::string clique_name(const CliqueInstance& instance) const {
    return owner_name(instance) + "-" + read_.cliques[instance.clique].name;
  }

  void add_pod(const CliqueInstance& instance, WorkloadPod pod) {
    const SetPart& clique = read_.cliques[instance.clique];
    const auto index = static_cast<int>(workload_.pods.size());
    check_pod_count(index + 1);
    sets_.add(set_name(instance), read_.set, index);
    if (clique.group >= 0) groups_.add(owner_name(instance), read_.groups[clique.group], index);
    cliques_.add(clique_name(instance), clique, index);
    pod.role = clique.name;
    pod.needs = instance.clique;
    workload_.pods.push_back(std::move(pod));
  }

  void make_pods(int64_t set_replica) {
    std::vector<bool> group_made(read_.groups.size());
    for (size_t clique = 0; clique < read_.cliques.size(); ++clique) {
      const int index = read_.cliques[clique].group;
      if (index < 0) make_clique({set_replica, clique}, 0);
      if (index < 0 || group_made[index]) continue;
      group_made[index] = true;
      const SetPart& group = read_.groups[index];
      for (int64_t replica = 0; replica < group.replicas; ++replica) {
        const int step = replica < group.min_available ? 0 : ++scale_steps_;
        for (const size_t member : group.cliques) make_clique({set_replica, member, replica}, step);
      }
    }
  }

  void make_clique(const CliqueInstance& instance, int step) {
    const SetPart& clique = read_.cliques[instance.clique];
    check_pod_count(++cliques_made_);
    auto labels = from_doc<Labels>((*clique.written)["labels"]);
    labels[kGroveSetLabel] = workload_.name;
    labels[kGroveSetReplicaLabel] = std::to_string(instance.set_replica);
    labels[kGroveCliqueLabel] = clique_name(instance);
    if (clique.group >= 0) {
      labels[kGroveGroupLabel] = set_name(instance) + "-" + read_.groups[clique.group].name;
      labels[kGroveGroupReplicaLabel] = std::to_string(instance.group_replica);
    }
    for (int64_t pod = 0; pod < clique.replicas; ++pod) {
      labels[kGrovePodIndexLabel] = std::to_string(pod);
      add_pod(instance, {.name = fmt::format("{}-{}", clique_name(instance), pod),
                         .labels = labels,
                         .scale_step = step > 0 || pod < clique.min_available ? step : ++scale_steps_});
    }
  }

  /// By the name of its PodClique, so that replicas that an autoscaler added are found too.
  std::optional<CliqueInstance> instance_named(const std::string& name) const {
    const auto number_after = [&](const std::string& prefix) {
      if (!name.starts_with(prefix)) return int64_t{0};
      return parse_int(name.substr(prefix.size(), name.find('-', prefix.size()) - prefix.size())).value_or(0);
    };
    CliqueInstance instance{number_after(workload_.name + "-")};
    for (; instance.clique < read_.cliques.size(); ++instance.clique) {
      if (const int group = read_.cliques[instance.clique].group; group >= 0)
        instance.group_replica =
            number_after(fmt::format("{}-{}-", set_name(instance), read_.groups[group].name));
      if (clique_name(instance) == name) return instance;
    }
    return std::nullopt;
  }

  void find_pods() {
    std::vector<const Doc*> pods = live_pods(reading_, workload_.ns);
    std::ranges::sort(pods, natural_less, [](const Doc* pod) { return (*pod)["metadata"]["name"].text(); });
    for (const Doc* pod : pods) {
      const Doc& metadata = (*pod)["metadata"];
      if (const auto instance = instance_named(metadata["labels"][kGroveCliqueLabel].text())) {
        add_pod(*instance, {.name = metadata["name"].text(),
                            .labels = from_doc<Labels>(metadata["labels"]),
                            .node = (*pod)["spec"]["nodeName"].text()});
      }
    }
  }

  void add_groups(const std::string& kind_name, const std::string& parent, const Replicas& replicas) {
    if (replicas.parts.empty()) return;
    const int kind = workload_.add_kind(kind_name, parent, replicas.pods);
    for (size_t index = 0; index < replicas.parts.size(); ++index) {
      if (!replicas.parts[index]->topology.empty())
        constrain(workload_, {kind, index}, replicas.parts[index]->pack);
    }
  }

  const ReadContext& reading_;
  SetTemplate read_;
  GangSpec workload_;
  Replicas sets_;
  Replicas groups_;
  Replicas cliques_;
  int scale_steps_ = 0;
  int64_t cliques_made_ = 0;
};

}  // namespace

GangSpec read_clique_set(const Doc& object, const ReadContext& reading) {
  if (!reading.annotations.empty() || reading.layout)
    throw fault_at(reading, object,
                   "a PodCliqueSet states its own groups and constraints; the flags for them do not apply");
  return SetReader(object, reading).read();
}

}  // namespace muster::placement
