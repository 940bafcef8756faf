
#include <algorithm>

#include "base/error.h"
#include "features/placement/emit/joining.h"
#include "features/placement/emit/nest.h"
#include "features/placement/read/controllers.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "formats/doc/write.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::placement {
namespace {

/// The pods of one template, which is all that Kueue's annotations can tell apart.
struct PodSet {
  std::string role;
  /// What holds its `annotations`, in the manifest.
  Doc* metadata = nullptr;
  int64_t first_index = 0;
  /// Those of one of Kueue's workloads, of which a LeaderWorkerSet or PodCliqueSet has several.
  std::vector<int> pods;
  Labels annotations;
  /// The label key for each size of slice.
  std::map<size_t, std::string, std::greater<>> slices;
};

class KueueEmitter {
 public:
  KueueEmitter(const GangSpec& workload, Doc manifest) : workload_(workload), manifest_(std::move(manifest)) {
    if (workload.kind == "PodCliqueSet") {
      for (const Doc& clique : manifest_["spec"]["template"]["cliques"].items())
        pod_sets_.push_back({clique["name"].text(), const_cast<Doc*>(&clique)});
    } else {
      for (const RoleTemplate& role : role_templates(manifest_, {})) {
        if (!(*role.pod_template)["metadata"].is_object()) role.pod_template->set("metadata", Doc::object());
        if (Doc* spec = role.pod_template->find("spec"))
          leave_gate(*role.pod_template->find("metadata"), *spec);
        pod_sets_.push_back({role.role, role.pod_template->find("metadata"), role.first_index});
      }
    }
    for (int pod = 0; pod < std::ssize(workload.pods); ++pod) {
      if (unit_of(pod) == unit_of(0)) pod_set_of(pod).pods.push_back(pod);
    }
  }

  Emission emit(const std::string& queue) {
    Emission emission{.members = std::vector<GroupMetadata>(workload_.pods.size()),
                      .not_propagated = Strings(workload_.constraints.size())};
    for (const bool required : {true, false}) {
      for (size_t index = 0; index < workload_.constraints.size(); ++index) {
        if (workload_.constraints[index].required != required) continue;
        std::string& why = emission.not_propagated[index] = why_withheld(workload_, index, true);
        if (why.empty()) why = express(workload_.constraints[index]);
      }
    }
    for (PodSet& pod_set : pod_sets_) annotate(pod_set);
    for (int pod = 0; pod < std::ssize(workload_.pods); ++pod)
      emission.members[pod].annotations = pod_set_of(pod).annotations;
    if (!queue.empty())
      merge_into(*manifest_.find("metadata"),
                 Doc::object({{"labels", Doc::object({{scheduling::kKueueQueueLabel, queue}})}}));
    if (!workload_.topology.name.empty())
      emission.objects.push_back(topology_object(workload_.topology, "kueue.x-k8s.io/v1beta2"));
    emission.objects.push_back(std::move(manifest_));
    return emission;
  }

 private:
  std::string unit_of(int pod) const {
    const Labels& labels = workload_.pods[pod].labels;
    for (const char* key : {kLwsGroupLabel, kGroveSetReplicaLabel}) {
      if (labels.contains(key)) return labels.at(key);
    }
    return "";
  }

  PodSet& pod_set_of(int pod) {
    const auto found = std::ranges::find(pod_sets_, workload_.pods[pod].role, &PodSet::role);
    // A leader without a template of its own has the workers'.
    return found == pod_sets_.end() ? pod_sets_.back() : *found;
  }

  /// Returns why not, or nothing.
  std::string express(const Constraint& constraint) {
    const std::vector<int> pods = workload_.pods_of(constraint.group);
    std::vector<PodSet*> touched;
    size_t their_pods = 0;
    for (const int pod : pods) {
      if (unit_of(pod) != unit_of(pods[0])) return "it spans several of Kueue's workloads";
      if (std::ranges::count(touched, &pod_set_of(pod)) == 0)
        their_pods += touched.emplace_back(&pod_set_of(pod))->pods.size();
    }
    if (their_pods != pods.size())
      return touched.size() == 1 ? slice(*touched[0], constraint, pods)
                                 : "it holds parts of several pod templates";
    if (touched.size() > 2 ||
        (touched.size() == 2 && touched[0]->pods.size() > 1 && touched[1]->pods.size() > 1))
      return "Kueue packs pod templates together only as one leader and its workers";
    for (const PodSet* pod_set : touched) {
      if (std::string why = conflict_in(*pod_set, constraint, touched.size() == 2); !why.empty()) return why;
    }
    for (PodSet* pod_set : touched) {
      if (touched.size() == 2) pod_set->annotations[scheduling::kKueueGroup] = workload_.name;
      if (implies(*pod_set, scheduling::kKueueRequired, constraint) ||
          implies(*pod_set, scheduling::kKueuePreferred, constraint))
        continue;
      pod_set->annotations[constraint.required ? scheduling::kKueueRequired : scheduling::kKueuePreferred] =
          constraint.level.key;
    }
    return "";
  }

  bool is_narrower(const Constraint& constraint, const std::string& key) const {
    return workload_.topology.depth_of(constraint.level.key) > workload_.topology.depth_of(key);
  }

  bool implies(const PodSet& pod_set, const char* annotation, const Constraint& constraint) const {
    return pod_set.annotations.contains(annotation) &&
           !is_narrower(constraint, pod_set.annotations.at(annotation));
  }

  std::string conflict_in(const PodSet& pod_set, const Constraint& constraint, bool grouped) const {
    const Labels& has = pod_set.annotations;
    const auto level = has.find(has.contains(scheduling::kKueueRequired) ? scheduling::kKueueRequired
                                                                         : scheduling::kKueuePreferred);
    if (level == has.end())
      return grouped && !pod_set.slices.empty() ? "Kueue cannot both slice and group a pod template" : "";
    const bool alike = grouped == has.contains(scheduling::kKueueGroup);
    if (!is_narrower(constraint, level->second) && (alike || !grouped)) return "";
    return alike && constraint.required ? "" : "Kueue takes one level for a pod template";
  }

  std::string slice(PodSet& pod_set, const Constraint& constraint, const std::vector<int>& pods) {
    if (pods.size() == 1 || implies(pod_set, scheduling::kKueueRequired, constraint)) return "";
    if (workload_.kind == "PodCliqueSet")
      return "Kueue does not know the ranks of Grove's pods, and so cannot slice them";
    if (pod_set.annotations.contains(scheduling::kKueueGroup))
      return "Kueue cannot both slice and group a pod template";
    const auto start = static_cast<size_t>(std::ranges::count_if(workload_.pods_of({}), [&](int pod) {
      return pod < pods[0] && unit_of(pod) == unit_of(pods[0]) && &pod_set_of(pod) == &pod_set;
    }));
    const bool consecutive = pods.back() - pods[0] + 1 == std::ssize(pods);
    const auto divides = [&](const auto& other) {
      return std::max(other.first, pods.size()) % std::min(other.first, pods.size()) == 0;
    };
    if (!consecutive || start % pods.size() != 0 || pod_set.pods.size() % pods.size() != 0 ||
        !std::ranges::all_of(pod_set.slices, divides))
      return "Kueue's slices are equal runs of consecutive pods";
    const auto same_size = pod_set.slices.find(pods.size());
    if (same_size != pod_set.slices.end() && !is_narrower(constraint, same_size->second)) return "";
    if (!constraint.required) return "Kueue has no preferred level for a slice";
    pod_set.slices[pods.size()] = constraint.level.key;
    return "";
  }

  static void annotate(PodSet& pod_set) {
    Doc layers = Doc::array();
    for (const auto& [size, key] : pod_set.slices)
      layers.push(Doc::object({{"topology", key}, {"size", size}}));
    if (pod_set.slices.size() > 1) pod_set.annotations[scheduling::kKueueSliceLayers] = to_json(layers);
    if (pod_set.slices.size() == 1) {
      pod_set.annotations[scheduling::kKueueSliceRequired] = pod_set.slices.begin()->second;
      pod_set.annotations[scheduling::kKueueSliceSize] = std::to_string(pod_set.slices.begin()->first);
    }
    if (pod_set.annotations.empty()) return;
    // Without it Kueue takes the last worker's index to be out of range, and drops the order of ranks. Within
    // a group of pod templates it works the offset out itself.
    if (pod_set.first_index > 0 && !pod_set.annotations.contains(scheduling::kKueueGroup))
      pod_set.annotations[scheduling::kKueueIndexOffset] = std::to_string(pod_set.first_index);
    // Kueue refuses a template with two of these.
    if (Doc* own = pod_set.metadata->find("annotations");
        own != nullptr && (pod_set.annotations.contains(scheduling::kKueueRequired) ||
                           pod_set.annotations.contains(scheduling::kKueuePreferred))) {
      for (const char* key :
           {scheduling::kKueueRequired, scheduling::kKueuePreferred, scheduling::kKueueUnconstrained})
        own->erase(key);
    }
    merge_into(*pod_set.metadata, Doc::object({{"annotations", to_doc(pod_set.annotations)}}));
  }

  const GangSpec& workload_;
  Doc manifest_;
  std::vector<PodSet> pod_sets_;
};

}  // namespace

Emission emit_kueue(const GangSpec& workload, const Doc* manifest, const std::string& queue) {
  if (manifest == nullptr)
    throw InvalidInput("Kueue's annotations go on pod templates, so give the workload's manifest");
  return KueueEmitter(workload, *manifest).emit(queue);
}

}  // namespace muster::placement
