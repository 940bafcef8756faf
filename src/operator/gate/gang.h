#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "clients/kube/object.h"
#include "features/placement/cluster_state.h"

namespace muster::gate {

enum class GangPhase { kWaiting, kInvalid, kRefused, kReleasing, kPlaced, kWithdrawn, kFinished };
constexpr auto names_of(GangPhase /*unused*/) {
  return std::to_array<std::string_view>(
      {"Waiting", "Invalid", "Refused", "Releasing", "Placed", "Withdrawn", "Finished"});
}

/// A pod in a Gang's status.
struct PodPlacement {
  std::string name;
  std::string uid;
  /// Once it is set, the pod counts as running there: this is the reservation.
  std::string node;
  /// It belongs to the release that is under way, or that was withdrawn.
  bool latest = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("uid", self.uid);
    field("node", self.node);
    field("latest", self.latest);
  }
};

/// A Gang resource, with the pods that bear its label.
class GangResource {
 public:
  /// `object` need not have been stored yet.
  GangResource(Doc object, std::vector<Doc> pods);

  const Doc& object() const { return object_; }
  const Doc& status() const { return object_["status"]; }
  kube::Key key() const { return kube::key_of(object_); }
  GangPhase phase() const;
  const std::vector<Doc>& pods() const { return pods_; }
  const std::vector<PodPlacement>& seats() const { return seats_; }

  /// Null if there is none.
  const Doc* pod_of(const PodPlacement& seat) const;
  const PodPlacement* seat_of(const Doc& pod) const;
  /// Where it is bound or has room reserved; empty for neither.
  std::string node_of(const Doc& pod) const;
  /// The pods that wait behind the gate for a node.
  std::vector<const Doc*> waiting() const;
  /// The live pods that have a node.
  std::vector<const Doc*> running() const;

  void set_pods(std::vector<Doc> pods);
  void set_seats(std::vector<PodPlacement> seats);
  /// A null value takes the member away.
  void set_status(std::string_view member, Doc value);
  /// Sets the phase, and the conditions Refused and Placed.
  void enter(GangPhase phase, const std::string& reason, const std::string& message, Time now);
  void set_condition(const kube::Condition& condition, Time now);
  void remove_condition(std::string_view type);
  /// Takes the object as the server has stored it.
  void stored_as(Doc object) { object_ = std::move(object); }

 private:
  Doc object_;
  std::vector<Doc> pods_;
  std::vector<PodPlacement> seats_;
  // By UID.
  std::map<std::string, size_t> pod_index_;
  std::map<std::string, size_t> seat_index_;
};

using placement::is_live;
bool is_gated(const Doc& pod);
bool is_bound(const Doc& pod);

}  // namespace muster::gate
