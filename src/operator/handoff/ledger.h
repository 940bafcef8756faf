#pragma once

#include <functional>
#include <set>
#include <vector>

#include "clients/kube/client.h"
#include "clients/kube/manager.h"
#include "run/plan/retest/conviction.h"

// Which nodes others have been told are faulty. Whatever goes out is entered here first, in one ConfigMap, so
// that one cap holds across runs, restarts and ways of telling.

namespace muster::handoff {

inline constexpr const char* kLedgerName = "muster-convictions";

/// A failed-nodes ConfigMap that names a node, and the Certification with which it goes.
struct Listing {
  std::string ns;
  std::string config_map;
  std::string api_version;
  std::string certification;
  std::string uid;

  bool operator==(const Listing&) const = default;
  static void fields(auto& self, auto&& field) {
    field("namespace", self.ns);
    field("configMap", self.config_map);
    field("apiVersion", self.api_version);
    field("certification", self.certification);
    field("uid", self.uid);
  }
};

/// One charge against one node, and what has been done about it.
struct Hold {
  std::string node;
  std::string category;
  Reason reason = Reason::kWorkloadFailed;
  /// Each with a test that must pass. Release cb78513 kept none, and only `across_nodes` in their place.
  std::vector<Conviction> convictions;
  bool across_nodes = false;
  std::string device;
  std::string message;
  Time since;
  std::vector<Listing> listings;
  /// Whether it calls for a label and a taint, and for a HealthEvent, where those are switched on.
  bool marks = true;
  bool announces = true;
  /// What has been done for it.
  bool labelled = false;
  bool tainted = false;
  bool announced = false;
  /// It is over, and goes once what was done has been undone.
  bool released = false;

  /// Its convictions, or one with no test where it has none.
  std::vector<Conviction> standing() const;
  bool same_charge(const Hold& other) const {
    return node == other.node && category == other.category && reason == other.reason;
  }
  /// Tells it from a later conviction on the same charge.
  bool is(const Hold& other) const { return same_charge(other) && since == other.since; }

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("category", self.category);
    field("reason", self.reason);
    field("convictions", self.convictions);
    field("acrossNodes", self.across_nodes);
    field("device", self.device);
    field("message", self.message);
    field("sinceMs", self.since);
    field("listings", self.listings);
    field("marks", self.marks);
    field("announces", self.announces);
    field("labelled", self.labelled);
    field("tainted", self.tainted);
    field("announced", self.announced);
    field("released", self.released);
  }
};

using Holds = std::vector<Hold>;

/// Those in a ledger's ConfigMap. Throws InvalidInput.
Holds holds_in(const Doc& config_map);
Holds read_ledger(const kube::Client& client, const std::string& ns);
/// Calls `change`, over again if another wrote meanwhile, and stores the result.
void change_ledger(const kube::Client& client, const std::string& ns,
                   const std::function<void(Holds&)>& change);

/// The nodes of the holds that are not released.
std::set<std::string> held_nodes(const Holds& holds);
/// Enters `charge`, or adds its tests and listings to the same charge. False if that would hold more than
/// `most_nodes`.
bool admit(Holds& holds, const Hold& charge, size_t most_nodes);

/// The manager's copy of the ledger.
kube::Informer& ledger_informer(kube::Manager& manager);
/// The holds in that copy.
Holds known_holds(const kube::Informer& ledger);

}  // namespace muster::handoff
