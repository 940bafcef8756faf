#include "operator/gate/gang.h"

#include <algorithm>

#include "formats/doc/fields.h"
#include "model/scheduling/gate_contract.h"

namespace muster::gate {

GangResource::GangResource(Doc object, std::vector<Doc> pods) : object_(std::move(object)) {
  set_pods(std::move(pods));
  set_seats(from_doc<std::vector<PodPlacement>>(status()["pods"]));
}

GangPhase GangResource::phase() const {
  return enum_from<GangPhase>(status()["phase"].text()).value_or(GangPhase::kWaiting);
}

const Doc* GangResource::pod_of(const PodPlacement& seat) const {
  const auto found = pod_index_.find(seat.uid);
  return found == pod_index_.end() ? nullptr : &pods_[found->second];
}

const PodPlacement* GangResource::seat_of(const Doc& pod) const {
  const auto found = seat_index_.find(kube::uid_of(pod));
  return found == seat_index_.end() ? nullptr : &seats_[found->second];
}

std::string GangResource::node_of(const Doc& pod) const {
  if (is_bound(pod)) return pod["spec"]["nodeName"].text();
  const PodPlacement* seat = seat_of(pod);
  return seat == nullptr || !is_live(pod) ? "" : seat->node;
}

std::vector<const Doc*> GangResource::waiting() const {
  std::vector<const Doc*> found;
  for (const Doc& pod : pods_) {
    if (is_live(pod) && is_gated(pod) && node_of(pod).empty()) found.push_back(&pod);
  }
  return found;
}

std::vector<const Doc*> GangResource::running() const {
  std::vector<const Doc*> found;
  for (const Doc& pod : pods_) {
    if (is_live(pod) && !node_of(pod).empty()) found.push_back(&pod);
  }
  return found;
}

void GangResource::set_pods(std::vector<Doc> pods) {
  pods_ = std::move(pods);
  pod_index_.clear();
  for (size_t index = 0; index < pods_.size(); ++index) pod_index_[kube::uid_of(pods_[index])] = index;
}

void GangResource::set_seats(std::vector<PodPlacement> seats) {
  seats_ = std::move(seats);
  seat_index_.clear();
  Doc written;
  for (size_t index = 0; index < seats_.size(); ++index) {
    seat_index_[seats_[index].uid] = index;
    Doc& entry = written.push(to_doc(seats_[index]));
    if (seats_[index].node.empty()) entry.erase("node");
    if (!seats_[index].latest) entry.erase("latest");
  }
  set_status("pods", std::move(written));
}

void GangResource::set_status(std::string_view member, Doc value) {
  Doc& written = kube::at(object_, {"status"});
  if (value.is_null()) {
    written.erase(member);
  } else {
    written.set(member, std::move(value));
  }
}

void GangResource::enter(GangPhase phase, const std::string& reason, const std::string& message, Time now) {
  set_status("phase", name_of(phase));
  set_condition({scheduling::kRefusedCondition, phase == GangPhase::kRefused, reason, message}, now);
  set_condition({scheduling::kPlacedCondition, phase == GangPhase::kPlaced, reason, message}, now);
}

void GangResource::set_condition(const kube::Condition& condition, Time now) {
  kube::set_condition(object_, condition, now);
}

void GangResource::remove_condition(std::string_view type) {
  Doc::Array conditions = status()["conditions"].items();
  std::erase_if(conditions, [&](const Doc& condition) { return condition["type"].text() == type; });
  set_status("conditions", Doc::array(std::move(conditions)));
}

bool is_gated(const Doc& pod) {
  return std::ranges::any_of(pod["spec"]["schedulingGates"].items(), [](const Doc& gate) {
    return gate["name"].text() == scheduling::kPlacementGate;
  });
}

bool is_bound(const Doc& pod) { return !pod["spec"]["nodeName"].text().empty(); }

}  // namespace muster::gate
