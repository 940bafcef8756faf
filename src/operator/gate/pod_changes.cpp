#include "operator/gate/pod_changes.h"

#include <fmt/core.h>

#include <atomic>
#include <future>

#include "model/scheduling/gate_contract.h"

namespace muster::gate {
namespace {

std::string release_pod(const kube::Client& client, const Doc& pod, const std::string& hostname) {
  const Doc lifted = Doc::object({{"name", scheduling::kPlacementGate}, {"$patch", "delete"}});
  const Doc patch =
      Doc::object({{"metadata", Doc::object({{"uid", kube::uid_of(pod)}})},
                   {"spec", Doc::object({{"nodeSelector", Doc::object({{kHostnameLabel, hostname}})},
                                         {"schedulingGates", Doc::array({lifted})}})}});
  try {
    client.patch(kube::kPods, kube::key_of(pod), patch, kube::Patch::kStrategic);
    return "";
  } catch (const kube::ApiError& error) {
    // An admission policy's refusal is as final as a pod that is gone.
    if (error.transient() || error.status == 0 || error.status == 401) throw;
    return fmt::format("{} could not be released: {}", kube::key_of(pod).name, error.what());
  }
}

}  // namespace

std::string release_pods(const kube::Client& client, const GangResource& gang,
                         const placement::ClusterState& site) {
  // The gang is half released for as long as this takes.
  constexpr size_t kWriters = 8;
  std::vector<std::pair<const Doc*, std::string>> due;
  for (const PodPlacement& seat : gang.seats()) {
    const Doc* pod = gang.pod_of(seat);
    if (!seat.latest || pod == nullptr || !is_gated(*pod)) continue;
    const Node* node = site.cluster().find(seat.node);
    const std::string* hostname = node == nullptr ? nullptr : node->label(kHostnameLabel);
    if (hostname == nullptr)
      return fmt::format("no label {} leads {} to {}", kHostnameLabel, seat.name, seat.node);
    due.emplace_back(pod, *hostname);
  }
  std::atomic<size_t> next = 0;
  const auto write = [&] {
    for (size_t index = next++; index < due.size(); index = next++) {
      std::string why = release_pod(client, *due[index].first, due[index].second);
      if (why.empty()) continue;
      next = due.size();
      return why;
    }
    return std::string();
  };
  std::vector<std::future<std::string>> writers;
  while (writers.size() < std::min(kWriters, due.size()))
    writers.push_back(std::async(std::launch::async, write));
  std::string refusal;
  for (auto& writer : writers) {
    if (std::string why = writer.get(); refusal.empty()) refusal = std::move(why);
  }
  return refusal;
}

bool delete_withdrawn_pods(const kube::Client& client, const GangResource& gang) {
  // By this condition a Job's podFailurePolicy can leave the deletion out of its backoffLimit.
  const Doc disruption = Doc::object(
      {{"type", "DisruptionTarget"},
       {"status", "True"},
       {"reason", "GangWithdrawn"},
       {"message", kube::find_condition(gang.object(), scheduling::kPlacedCondition)["message"]}});
  bool any = false;
  for (const PodPlacement& seat : gang.seats()) {
    const Doc* pod = gang.pod_of(seat);
    if (!seat.latest || pod == nullptr || !is_live(*pod)) continue;
    any = true;
    try {
      client.patch(kube::kPods, kube::key_of(*pod),
                   Doc::object({{"metadata", Doc::object({{"uid", seat.uid}})},
                                {"status", Doc::object({{"conditions", Doc::array({disruption})}})}}),
                   kube::Patch::kStrategic, "status");
    } catch (const kube::ApiError& error) {
      if (error.transient()) throw;
    }
    client.remove(kube::kPods, kube::key_of(*pod), {.uid = seat.uid});
  }
  return any;
}

}  // namespace muster::gate
