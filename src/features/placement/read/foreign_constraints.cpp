#include <fmt/core.h>

#include <algorithm>

#include "features/placement/read/controllers.h"
#include "features/placement/read/manifest_parts.h"
#include "features/placement/read/pod_gang.h"
#include "formats/doc/parse.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::placement {
namespace {

class ForeignReader {
 public:
  ForeignReader(PodGang& gang, const ReadContext& reading)
      : gang_(gang), workload_(gang.workload), reading_(reading) {}

  void read_exclusive_jobs() {
    constexpr const char* kJobKeyLabel = "jobset.sigs.k8s.io/job-key";
    const auto job_of = [&](size_t pod) {
      return gang_.pods[pod]["metadata"]["labels"][kJobNameLabel].text();
    };
    for (const GroupId group : annotated("exclusive-job", kExclusiveAnnotation, job_of)) {
      const int pod = workload_.pods_of(group)[0];
      const std::string key = gang_.annotation(pod, kExclusiveAnnotation);
      add(group, key, true).exclusive = true;
      // JobSet's webhook keeps a job away from those of other JobSets in this way.
      std::vector<PodTerm>& terms = workload_.needs[workload_.pods[pod].needs].anti_affinity;
      if (!workload_.pods[pod].labels.contains(kJobKeyLabel) &&
          (terms.empty() || !terms.back().any_namespace))
        terms.push_back({.key = key, .selector = Selector{{kJobKeyLabel, "Exists"}}, .any_namespace = true});
    }
  }

  void read_exclusive_replicas() {
    constexpr const char* kOfGroups = "leaderworkerset.sigs.k8s.io/exclusive-topology";
    constexpr const char* kOfSubgroups = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology";
    const auto group_of = [&](size_t pod) {
      return gang_.pods[pod]["metadata"]["labels"][kLwsGroupLabel].text();
    };
    for (const GroupId group : annotated("exclusive-replica", kOfGroups, group_of))
      add(group, gang_.annotation(workload_.pods_of(group)[0], kOfGroups), true).exclusive = true;
    if (!gang_.annotation(0, kOfSubgroups).empty())
      workload_.warnings.push_back(fmt::format("{} is not read", kOfSubgroups));
  }

  void read_kai() {
    for (const auto& [annotation, required] :
         {std::pair(scheduling::kKaiRequired, true), {scheduling::kKaiPreferred, false}}) {
      const auto key_of = [&, name = annotation](size_t pod) { return gang_.annotation(pod, name); };
      bool alike = true;
      for (size_t pod = 1; pod < gang_.pods.size(); ++pod) alike &= key_of(pod) == key_of(0);
      if (alike) {
        if (!key_of(0).empty()) add({}, key_of(0), required);
        continue;
      }
      // What only some pod templates ask holds for their own pods.
      const auto role_of = [&](size_t pod) { return template_of(pod) + replica_of(pod); };
      for (const GroupId group : annotated(required ? "subgroup" : "preferred-subgroup", annotation, role_of))
        add(group, key_of(workload_.pods_of(group)[0]), required);
    }
    for (const auto& [name, pods] : pod_sets()) add_segments(name, pods);
  }

  void read_kueue() {
    for (const auto& [annotation, required] :
         {std::pair(scheduling::kKueueRequired, true), {scheduling::kKueuePreferred, false}}) {
      const auto pod_set_of = [&](size_t pod) {
        const std::string shared = gang_.annotation(pod, scheduling::kKueueGroup);
        return (shared.empty() ? template_of(pod) : shared) + replica_of(pod);
      };
      for (const GroupId group : annotated(required ? "podset" : "preferred-podset", annotation, pod_set_of))
        add(group, gang_.annotation(workload_.pods_of(group)[0], annotation), required);
    }
    for (const auto& [name, pods] : pod_sets()) {
      for (const Doc& layer : slice_layers(pods[0])) add_slices(name, pods, layer);
    }
  }

  void read_native(const std::vector<Doc>& companions) {
    const auto pod_group_of = [&](size_t pod) {
      return gang_.pods[pod]["spec"]["schedulingGroup"]["podGroupName"].text();
    };
    for (const GroupId group : gang_.group_by("podgroup", pod_group_of)) {
      const std::string name = pod_group_of(workload_.pods_of(group)[0]);
      const auto found = std::ranges::find_if(companions, [&](const Doc& object) {
        return object["kind"].text() == "PodGroup" && object["metadata"]["name"].text() == name;
      });
      if (found == companions.end()) {
        workload_.warnings.push_back(
            fmt::format("the PodGroup {} was not given, so its constraints are not known", name));
        continue;
      }
      for (const Doc& level : (*found)["spec"]["schedulingConstraints"]["topology"].items())
        add(group, level["key"].text(), true);
    }
  }

 private:
  std::string template_of(size_t pod) const {
    const Doc& role = gang_.pods[pod]["metadata"][kTemplateKey];
    return role.is_null() ? workload_.pods[pod].role : role.text();
  }

  /// Each group of a LeaderWorkerSet is a workload of its own to Kueue.
  std::string replica_of(size_t pod) const {
    const std::string index = gang_.pods[pod]["metadata"]["labels"][kLwsGroupLabel].text();
    return index.empty() ? "" : "-" + index;
  }

  /// The pods of each template, in the order of their ranks.
  std::map<std::string, std::vector<size_t>> pod_sets() const {
    std::map<std::string, std::vector<size_t>> sets;
    for (size_t pod = 0; pod < gang_.pods.size(); ++pod)
      sets[template_of(pod) + replica_of(pod)].push_back(pod);
    return sets;
  }

  /// Cuts `pods` into groups of `size` neighbours.
  std::vector<GroupId> runs_of(const std::string& kind, const std::vector<size_t>& pods, int64_t size) {
    if (!gang_.knows_ranks(reading_)) return {};
    return gang_.group_by(kind, [&](size_t pod) {
      const auto found = std::ranges::lower_bound(pods, pod);
      return found == pods.end() || *found != pod ? "" : std::to_string((found - pods.begin()) / size);
    });
  }

  void add_segments(const std::string& pod_set, const std::vector<size_t>& pods) {
    const std::string required = gang_.annotation(pods[0], scheduling::kKaiSegmentRequired);
    const std::string preferred = gang_.annotation(pods[0], scheduling::kKaiSegmentPreferred);
    if (required.empty() && preferred.empty()) return;
    if (!replica_of(pods[0]).empty()) {
      const std::string warning = "KAI's segments of a LeaderWorkerSet are not read";
      if (!contains(workload_.warnings, warning)) workload_.warnings.push_back(warning);
      return;
    }
    const int64_t size = parse_int(gang_.annotation(pods[0], scheduling::kKaiSegmentSize)).value_or(0);
    if (size < 1)
      throw InvalidInput("the segments of {} need a count in {}", pod_set, scheduling::kKaiSegmentSize);
    for (const GroupId group : runs_of(fmt::format("{}-segment", pod_set), pods, size)) {
      if (!required.empty()) add(group, required, true);
      if (!preferred.empty()) add(group, preferred, false);
    }
  }

  std::vector<GroupId> annotated(const std::string& kind, const char* annotation,
                                 const std::function<std::string(size_t)>& name_of) {
    return gang_.group_by(
        kind, [&](size_t pod) { return gang_.annotation(pod, annotation).empty() ? "" : name_of(pod); });
  }

  Doc::Array slice_layers(size_t pod) const {
    if (const std::string key = gang_.annotation(pod, scheduling::kKueueSliceRequired); !key.empty())
      return {Doc::object({{"topology", key}, {"size", gang_.annotation(pod, scheduling::kKueueSliceSize)}})};
    const std::string layers = gang_.annotation(pod, scheduling::kKueueSliceLayers);
    return layers.empty() ? Doc::Array() : parse_json(layers, scheduling::kKueueSliceLayers).items();
  }

  void add_slices(const std::string& pod_set, const std::vector<size_t>& pods, const Doc& layer) {
    const std::string stated = layer["size"].text();
    const auto job_of = [&](size_t pod) {
      return gang_.pods[pod]["metadata"]["labels"][kJobNameLabel].text();
    };
    // A JobSet's slices are its Jobs unless it says otherwise.
    const int64_t size =
        stated.empty() ? std::ranges::count(pods, job_of(pods[0]), job_of) : parse_int(stated).value_or(0);
    if (size < 1) throw InvalidInput("the slice size '{}' of {} is no count", stated, pod_set);
    for (const GroupId group : runs_of(fmt::format("{}-slice-of-{}", pod_set, size), pods, size))
      add(group, layer["topology"].text(), true);
  }

  Constraint& add(GroupId group, const std::string& key, bool required) {
    if (key.empty()) throw InvalidInput("a constraint of {} names no node label", workload_.name_of(group));
    // A topology that has the label gives the levels to widen through, but no preference: nobody opted in.
    for (const Topology& topology : reading_.topologies) {
      if (workload_.topology.levels.empty() && topology.depth_of(key) > 0)
        workload_.topology = {.name = topology.name, .levels = topology.levels};
    }
    return workload_.constraints.emplace_back(Constraint{group, level_of_key(workload_, key), required});
  }

  PodGang& gang_;
  GangSpec& workload_;
  const ReadContext& reading_;
};

}  // namespace

void add_foreign_constraints(PodGang& gang, const ReadContext& reading, const std::vector<Doc>& companions) {
  ForeignReader reader(gang, reading);
  reader.read_exclusive_jobs();
  reader.read_exclusive_replicas();
  reader.read_kai();
  reader.read_kueue();
  reader.read_native(companions);
}

}  // namespace muster::placement
