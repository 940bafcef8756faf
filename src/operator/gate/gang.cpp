#include "operator/gate/gang.h"

#include <algorithm>

#include "formats/doc/fields.h"
#include "model/scheduling/gate_contract.h"

namespace muster::gate {

Gang::Gang(Doc object, std::vector<Doc> pods) : object_(std::move(object)) {
  set_pods(std::move(pods));
  set_seats(from_doc<std::vector<Seat>>(status()["pods"]));
}

Phase Gang::phase() const { return enum_from<Phase>(status()["phase"].text()).value_or(Phase::kWaiting); }

const Doc* Gang::pod_of(const Seat& seat) const {
  const auto found = pod_index_.find(seat.uid);
  return found == pod_index_.end() ? nullptr : &pods_[found->second];
}

const Seat* Gang::seat_of(const Doc& pod) const {
  const auto found = seat_index_.find(kube::uid_of(pod));
  return found == seat_index_.end() ? nullptr : &seats_[found->second];
}

std::string Gang::node_of(const Doc& pod) const {
  if (is_bound(pod)) return pod["spec"]["nodeName"].text();
  const Seat* seat = seat_of(pod);
  return seat == nullptr || !is_live(pod) ? "" : seat->node;
}

std::vector<const Doc*> Gang::waiting() const {
  std::vector<const Doc*> found;
  for (const Doc& pod : pods_) {
    if (is_live(pod) && is_gated(pod) && node_of(pod).empty()) found.push_back(&pod);
  }
  return found;
}

std::vector<const Doc*> Gang::running() const {
  std::vector<const Doc*> found;
  for (const Doc& pod : pods_) {
    if (is_live(pod) && !node_of(pod).empty()) found.push_back(&pod);
  }
  return found;
}

void Gang::set_pods(std::vector<Doc> pods) {
  pods_ = std::move(pods);
  pod_index_.clear();
  for (size_t index = 0; index < pods_.size(); ++index) pod_index_[kube::uid_of(pods_[index])] = index;
}

void Gang::set_seats(std::vector<Seat> seats) {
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

void Gang::set_status(std::string_view member, Doc value) {
  Doc& written = kube::at(object_, {"status"});
  if (value.is_null()) {
    written.erase(member);
  } else {
    written.set(member, std::move(value));
  }
}

void Gang::enter(Phase phase, const std::string& reason, const std::string& message, Time now) {
  set_status("phase", name_of(phase));
  set_condition({placement::kRefusedCondition, phase == Phase::kRefused, reason, message}, now);
  set_condition({placement::kPlacedCondition, phase == Phase::kPlaced, reason, message}, now);
}

void Gang::set_condition(const kube::Condition& condition, Time now) {
  kube::set_condition(object_, condition, now);
}

void Gang::remove_condition(std::string_view type) {
  Doc::Array conditions = status()["conditions"].items();
  std::erase_if(conditions, [&](const Doc& condition) { return condition["type"].text() == type; });
  set_status("conditions", Doc::array(std::move(conditions)));
}

bool is_gated(const Doc& pod) {
  return std::ranges::any_of(pod["spec"]["schedulingGates"].items(), [](const Doc& gate) {
    return gate["name"].text() == placement::kPlacementGate;
  });
}

bool is_bound(const Doc& pod) { return !pod["spec"]["nodeName"].text().empty(); }

}  // namespace muster::gate
