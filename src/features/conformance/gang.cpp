#include "features/conformance/gang.h"

#include <fmt/core.h>

#include <algorithm>

#include "clients/kube/object.h"
#include "features/placement/pod_needs.h"

namespace muster::conformance {
namespace {

/// Admission may have added conditions to each term, which only narrows it.
bool is_kept_to(const Strings& nodes, const Doc& affinity) {
  const auto names_ours = [&](const Doc& field) {
    return field["operator"].text() == "In" &&
           std::ranges::all_of(field["values"].items(),
                               [&](const Doc& name) { return contains(nodes, name.text()); });
  };
  const Doc& terms =
      affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  return !terms.items().empty() && std::ranges::all_of(terms.items(), [&](const Doc& term) {
    return std::ranges::any_of(term["matchFields"].items(), names_ours);
  });
}

std::string reason_and_message(const Doc& state) {
  Strings parts = {state["reason"].text(), state["message"].text()};
  std::erase(parts, "");
  return join(parts, ": ");
}

}  // namespace

Doc member_template(const TestGang& gang) {
  constexpr int kNobody = 65534;
  const Doc amounts = to_quantities(gang.member);
  // The pod meets the restricted Pod Security Standard, and ends by itself should nobody remove it.
  const Doc container = Doc::object(
      {{"name", "member"},
       {"image", gang.image},
       {"imagePullPolicy", "IfNotPresent"},
       {"command", Doc::array({"sleep", "1"})},
       {"resources", Doc::object({{"requests", amounts}, {"limits", amounts}})},
       {"securityContext", Doc::object({{"allowPrivilegeEscalation", false},
                                        {"capabilities", Doc::object({{"drop", Doc::array({"ALL"})}})}})}});
  Doc spec = Doc::object(
      {{"schedulerName", gang.scheduler_name},
       {"priorityClassName", gang.priority_class},
       {"restartPolicy", "Never"},
       {"terminationGracePeriodSeconds", 0},
       {"automountServiceAccountToken", false},
       {"securityContext", Doc::object({{"runAsNonRoot", true},
                                        {"runAsUser", kNobody},
                                        {"seccompProfile", Doc::object({{"type", "RuntimeDefault"}})}})},
       {"containers", Doc::array({container})}});
  if (!gang.tolerations.items().empty()) spec.add("tolerations", gang.tolerations);
  if (!gang.nodes.empty()) spec.add("affinity", kube::affinity_to(gang.nodes));
  for (const std::string& secret : gang.pull_secrets)
    kube::at(spec, {"imagePullSecrets"}).push(Doc::object({{"name", secret}}));
  return Doc::object({{"metadata", Doc::object({{"labels", Doc::object({{kMemberLabel, gang.name}})}})},
                      {"spec", std::move(spec)}});
}

std::vector<Doc> members_from(const TestGang& gang, const Doc& pod_template) {
  std::vector<Doc> pods;
  for (int64_t index = 0; index < gang.size; ++index) {
    Doc& pod =
        pods.emplace_back(kube::new_object(kube::kPods, {gang.ns, fmt::format("{}-{}", gang.name, index)}));
    for (const auto& [key, value] : pod_template["metadata"].members())
      kube::at(pod, {"metadata", key}) = value;
    pod.add("spec", pod_template["spec"]);
  }
  return pods;
}

std::string alteration_of(const Doc& pod, const TestGang& gang) {
  placement::Amounts asked = placement::read_pod_needs(member_template(gang)["spec"]).requests;
  placement::Amounts stored = placement::read_pod_needs(pod["spec"]).requests;
  for (const char* resource : {"cpu", "memory"}) {
    if (stored[resource] < asked[resource]) return fmt::format("its request for {} was lowered", resource);
  }
  const bool freed = !gang.nodes.empty() && !is_kept_to(gang.nodes, pod["spec"]["affinity"]);
  return freed ? "its node affinity was dropped or widened" : "";
}

bool has_started(const Doc& pod) {
  const std::string phase = pod["status"]["phase"].text();
  return !pod["spec"]["nodeName"].text().empty() || phase == "Running" || phase == "Succeeded";
}

MemberState describe_member(const Doc& pod) {
  const Doc& status = pod["status"];
  MemberState member{.name = kube::key_of(pod).name,
                     .node = pod["spec"]["nodeName"].text(),
                     .state = status["phase"].text(),
                     .note = reason_and_message(status)};
  for (const Doc& container : status["containerStatuses"].items()) {
    const Doc& ended = container["state"]["terminated"];
    if (member.note.empty())
      member.note =
          reason_and_message(ended["exitCode"].integer() != 0 ? ended : container["state"]["waiting"]);
  }
  if (member.note.empty() && member.node.empty())
    member.note = reason_and_message(kube::find_condition(pod, "PodScheduled"));
  return member;
}

}  // namespace muster::conformance
