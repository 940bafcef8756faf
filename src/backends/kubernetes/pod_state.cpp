#include "backends/kubernetes/pod_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/kueue.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::kubernetes {
namespace {

/// "Reason: message", on one line of bounded length.
std::string explanation(const Doc& state) {
  constexpr size_t kLongest = 600;
  const std::string message = state["message"].text();
  const std::string reason = state["reason"].text();
  Strings words;
  for (const std::string_view word : split_words(message)) words.emplace_back(word);
  return (reason + (reason.empty() || words.empty() ? "" : ": ") + join(words, " ")).substr(0, kLongest);
}

PodStatus standing_while_waiting(const Doc& waiting) {
  const std::string reason = waiting["reason"].text();
  const std::string message = explanation(waiting);
  if (reason == "InvalidImageName" || reason == "ErrImageNeverPull") return {PodStage::kBroken, message};
  if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing") return {};
  // A registry that thousands of nodes pull from at once asks some of them to come back.
  const std::string lower = to_lower(message);
  const bool throttled = contains(lower, "qps exceeded") || contains(lower, "toomanyrequests") ||
                         contains(lower, "too many requests");
  return {throttled ? PodStage::kBlocked : PodStage::kTroubled, message};
}

PodStatus standing_after_end(const Doc& ended) {
  const std::string reason = ended["reason"].text();
  if (reason == "StartError" || reason == "ContainerCannotRun")
    return {PodStage::kBroken, explanation(ended)};
  if (reason == "OOMKilled")
    return {PodStage::kBroken, "it ran out of memory (OOMKilled); raise resources.limits.memory"};
  if (reason == "Unknown" || reason == "ContainerStatusUnknown")
    return {PodStage::kLost, "its container vanished, as when a node restarts"};
  return {PodStage::kExited, std::string(trim(ended["message"].text())).substr(0, 600),
          static_cast<int>(ended["exitCode"].integer())};
}

const Doc& workload_state(const Doc& pod) {
  static const Doc none;
  // A mesh may have added containers of its own.
  for (const Doc& status : pod["status"]["containerStatuses"].items()) {
    if (status["name"].text() == kWorkloadContainer) return status["state"];
  }
  return none;
}

PodStatus standing_of_pod(const Doc& pod) {
  const Doc& status = pod["status"];
  const Doc& state = workload_state(pod);
  // A workload may well exit with 0 when it is told to go.
  if (kube::is_true(pod, "DisruptionTarget"))
    return {PodStage::kBroken,
            "its pod was taken away: " + explanation(kube::find_condition(pod, "DisruptionTarget"))};
  if (kube::is_deleting(pod)) return {PodStage::kBroken, "its pod was deleted"};
  if (status["phase"].text() == "Failed" && status.has("reason"))
    return {PodStage::kBroken, explanation(status)};
  if (state.has("terminated")) return standing_after_end(state["terminated"]);
  if (state.has("running")) return {PodStage::kRunning};
  if (status["phase"].text() == "Succeeded") return {PodStage::kExited};
  for (const Doc& init : status["initContainerStatuses"].items()) {
    const Doc& ended = init["state"]["terminated"];
    if (ended["exitCode"].integer() != 0) {
      return {PodStage::kBroken,
              fmt::format("the init container {} exited with status {}: {}", init["name"].text(),
                          ended["exitCode"].integer(), explanation(ended))};
    }
    if (PodStatus waiting = standing_while_waiting(init["state"]["waiting"]);
        waiting.stage != PodStage::kStarting)
      return waiting;
  }
  if (status["phase"].text() == "Failed")
    return {PodStage::kBroken, "its pod failed before the workload began"};
  const Doc& scheduled = kube::find_condition(pod, "PodScheduled");
  if (scheduled["status"].text() == "False" && scheduled["reason"].text() != "SchedulingGated")
    return {PodStage::kBlocked, explanation(scheduled)};
  if (!pod["spec"]["nodeName"].text().empty()) return standing_while_waiting(state["waiting"]);
  const auto& gates = pod["spec"]["schedulingGates"].items();
  return {PodStage::kStarting, gates.empty() ? "no scheduler has placed its pod"
                                             : "its pod waits behind the gate " + gates[0]["name"].text()};
}

}  // namespace

PodState read_pod(const Doc& pod) {
  const Doc& annotations = pod["metadata"]["annotations"];
  const std::string phase = pod["status"]["phase"].text();
  const Doc& state = workload_state(pod);
  const auto waits_behind = [&](const char* name) {
    return std::ranges::any_of(pod["spec"]["schedulingGates"].items(),
                               [&](const Doc& gate) { return gate["name"].text() == name; });
  };
  const auto number = [&](const char* key) {
    return static_cast<size_t>(parse_int(annotations[key].text()).value_or(0));
  };
  const bool gated = waits_behind(kPinGate) && !waits_behind(scheduling::kKueueTopologyGate);
  std::string initialising;
  for (const Doc& init : pod["status"]["initContainerStatuses"].items()) {
    if (init["state"].has("running")) initialising = init["name"].text();
  }
  return {.name = pod["metadata"]["name"].text(),
          .index = number(kPartAnnotation) + number(kCompletionIndexKey),
          .rank = annotations.has(kRankAnnotation) ? std::optional(number(kRankAnnotation)) : std::nullopt,
          .node = pod["spec"]["nodeName"].text(),
          .address = pod["status"]["podIP"].text(),
          .standing = standing_of_pod(pod),
          .gated = gated,
          .node_selector = gated ? from_doc<Labels>(pod["spec"]["nodeSelector"]) : Labels(),
          .knows_peers = annotations.has(kFirstPeerAnnotation),
          .initialising = std::move(initialising),
          .started = state.has("running") || state.has("terminated"),
          .finished = phase == "Succeeded" || phase == "Failed" || state.has("terminated")};
}

void trim_pod(Doc& pod) {
  Doc metadata = only(pod["metadata"], {"name", "namespace", "uid", "resourceVersion", "deletionTimestamp"});
  metadata.add("labels", only(pod["metadata"]["labels"], {kJobNameLabel, kSetLabel}));
  metadata.add("annotations", only(pod["metadata"]["annotations"], {kCompletionIndexKey, kFirstPeerAnnotation,
                                                                    kRankAnnotation, kPartAnnotation}));
  Doc status = only(pod["status"], {"phase", "reason", "message", "podIP"});
  for (const Doc& condition : pod["status"]["conditions"].items()) {
    if (contains(Strings{"PodScheduled", "DisruptionTarget"}, condition["type"].text()))
      kube::at(status, {"conditions"}).push(only(condition, {"type", "status", "reason", "message"}));
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Doc& container : pod["status"][list].items())
      kube::at(status, {list}).push(only(container, {"name", "state"}));
  }
  pod = Doc::object({{"metadata", std::move(metadata)},
                     {"spec", only(pod["spec"], {"nodeName", "nodeSelector", "schedulingGates"})},
                     {"status", std::move(status)}});
}

}  // namespace muster::kubernetes
