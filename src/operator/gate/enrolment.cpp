#include "operator/gate/enrolment.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "features/placement/read/controllers.h"
#include "features/placement/read/pod_identity.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/gate_contract.h"
#include "operator/gate/gang.h"

namespace muster::gate {
namespace {

bool opts_in(const Doc& pod) {
  return pod["metadata"]["labels"][scheduling::kOptInLabel].text() == "enabled";
}

int64_t pods_at_once(const Doc& job_spec) {
  const int64_t parallelism = job_spec["parallelism"].integer(1);
  return std::clamp<int64_t>(job_spec["completions"].integer(parallelism), 0,
                             std::clamp<int64_t>(parallelism, 0, placement::kMostPods));
}

/// A pod, or a template, that says for itself who goes with it.
bool forms_own_gang(const Doc& pod) {
  return pod["metadata"]["labels"].has(scheduling::kGangLabel) ||
         pod["metadata"]["annotations"].has(scheduling::kGangSizeAnnotation) || is_independent(pod);
}

/// All the replicated jobs whose pods come to the gate. A launcher's gang is only one of them.
Membership job_set_gang(const Doc& pod, const ObjectLookup& lookup) {
  const Doc& labels = pod["metadata"]["labels"];
  const std::string uid = labels["jobset.sigs.k8s.io/jobset-uid"].text();
  Membership gang{.name = labels[kJobSetLabel].text()};
  gang.id = fmt::format("JobSet/{}/{}", gang.name, uid);
  const Doc set = lookup({"jobset.x-k8s.io/v1alpha2", "jobsets", gang.name, uid});
  const auto& roles = set["spec"]["replicatedJobs"].items();
  const auto template_of = [](const Doc& role) -> const Doc& { return role["template"]["spec"]["template"]; };
  // If no template has the label, something else gives it to the pods.
  const bool all_come = std::ranges::none_of(roles, opts_in, template_of);
  const bool in_order = set["spec"]["startupPolicy"]["startupPolicyOrder"].text() == "InOrder";
  int64_t size = 0;
  // The roles that cannot be ready before the gang is released. A role depends only on earlier ones.
  Strings held;
  for (const Doc& role : roles) {
    const Doc& member = template_of(role);
    const int64_t pods = std::clamp<int64_t>(role["replicas"].integer(1), 0, placement::kMostPods) *
                         pods_at_once(role["template"]["spec"]);
    const bool comes = pods > 0 && (all_come || opts_in(member)) && !forms_own_gang(member);
    const bool follows =
        (in_order && !held.empty()) || std::ranges::any_of(role["dependsOn"].items(), [&](const Doc& other) {
          return contains(held, other["name"].text());
        });
    if (comes && follows) {
      throw InvalidInput(
          "the JobSet starts '{}' only after '{}' ({}), so they cannot wait for each other; give "
          "each a label {} and an annotation {}",
          role["name"].text(), held[0], in_order ? "InOrder" : "dependsOn", scheduling::kGangLabel,
          scheduling::kGangSizeAnnotation);
    }
    if (comes || follows) held.push_back(role["name"].text());
    if (comes) size = std::min(size + pods, placement::kMostPods + 1);
  }
  gang.size = static_cast<int>(size);
  if (size < 1)
    gang.obstacle = fmt::format("the size of the gang {} cannot be read from its JobSet", gang.name);
  return gang;
}

/// Pods that form no world of ranks can still want to be placed together: those of a plain Job, and those of
/// any controller that state how many they are.
Membership owners_gang(const Doc& pod, Membership alone, bool sized, const ObjectLookup& lookup) {
  const Doc& owner = kube::controller_of(pod);
  if (owner.is_null() || (!sized && owner["apiVersion"].text() != "batch/v1")) return alone;
  Membership gang{.name = owner["name"].text(), .id = "Owner/" + owner["uid"].text()};
  if (sized) return gang;
  const Doc job = lookup({"batch/v1", "jobs", gang.name, owner["uid"].text()});
  gang.size = job.is_null() ? 0 : static_cast<int>(pods_at_once(job["spec"]));
  if (gang.size < 1) {
    gang.obstacle = fmt::format("the size of the gang {} cannot be read from its Job", gang.name);
  } else if (job["spec"]["completions"].integer() > gang.size) {
    if (!pod["metadata"]["annotations"].has(scheduling::kRequiredAnnotation)) return alone;
    gang.obstacle = fmt::format("the Job's pods take turns; say in {} how many go together",
                                scheduling::kGangSizeAnnotation);
  }
  return gang;
}

Membership gang_to_join(const Doc& pod, bool sized, const ObjectLookup& lookup) {
  if (pod["metadata"]["labels"].has(kJobSetLabel) && !forms_own_gang(pod)) return job_set_gang(pod, lookup);
  Membership member = membership_of(pod, lookup);
  if (!member.alone() || (is_independent(pod) && !sized)) return member;
  return owners_gang(pod, std::move(member), sized, lookup);
}

}  // namespace

void refuse_exclusive_topology(const Doc& pod) {
  const Doc& annotations = pod["metadata"]["annotations"];
  // With the node selector strategy, JobSet holds no pod back.
  if (!annotations.has(kExclusiveAnnotation) || annotations.has("alpha.jobset.sigs.k8s.io/node-selector"))
    return;
  throw InvalidInput(
      "with {}, JobSet creates a Job's other pods only once the first has a node, so the gang "
      "would wait for ever; use {}: job=DOMAIN instead",
      kExclusiveAnnotation, scheduling::kPackGroupsAnnotation);
}

void enrol(Doc& pod, const std::string& unique, const ObjectLookup& lookup) {
  if (!opts_in(pod)) return;
  if (is_bound(pod)) throw InvalidInput("a pod with a nodeName cannot be placed");
  refuse_exclusive_topology(pod);
  const bool named = pod["metadata"]["labels"].has(scheduling::kGangLabel);
  const bool sized = pod["metadata"]["annotations"].has(scheduling::kGangSizeAnnotation);
  if (named && !sized)
    throw InvalidInput("the label {} needs the annotation {}", scheduling::kGangLabel,
                       scheduling::kGangSizeAnnotation);
  if (!named) {
    const Membership member = gang_to_join(pod, sized, lookup);
    if (!member.obstacle.empty() && !sized)
      throw InvalidInput("the pod cannot wait for its gang: " + member.obstacle);
    if (member.alone() && placement::stated_gang_size({pod}) > 1)
      throw InvalidInput("a pod without a controller needs the label {} to find its gang",
                         scheduling::kGangLabel);
    // A new Job of an old name is a new gang.
    const uint64_t hash = Random(stable_hash(member.alone() ? unique : member.id)).next() & 0xffffff;
    const std::string name = member.name.substr(0, member.name.find_last_not_of('-') + 1);
    kube::at(pod, {"metadata", "labels"})
        .set(scheduling::kGangLabel, fmt::format("{}-{:06x}", kube::dns_label(name, 56), hash));
    kube::at(pod, {"metadata", "annotations"}).set(kEnrolledAnnotation, "true");
    if (!sized)
      kube::at(pod, {"metadata", "annotations"})
          .set(scheduling::kGangSizeAnnotation, std::to_string(member.size));
  }
  if (!is_gated(pod))
    kube::at(pod, {"spec", "schedulingGates"}).push(Doc::object({{"name", scheduling::kPlacementGate}}));
}

}  // namespace muster::gate
