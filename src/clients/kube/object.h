#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/units.h"
#include "clients/kube/kind.h"
#include "formats/doc/doc.h"

// What all Kubernetes objects have in common.

namespace muster::kube {

/// An object with only its type and name.
Doc new_object(const Kind& kind, const Key& key);
/// For kinds whose plural only adds an s.
Kind kind_of(const Doc& object);
Key key_of(const Doc& object);
std::string uid_of(const Doc& object);
std::string version_of(const Doc& object);
/// It has been deleted, and waits for its finalizers.
bool is_deleting(const Doc& object);
bool has_finalizer(const Doc& object, std::string_view finalizer);

/// The member at the end of `path`. Maps are made on the way: `at(pod, {"metadata", "labels"}).set(...)`.
Doc& at(Doc& object, std::initializer_list<std::string_view> path);

/// Makes `owner`, as read from the server, the controller of `child`, which is then deleted with it.
void set_owner(Doc& child, const Doc& owner);
/// The entry of ownerReferences that is its controller, or null.
const Doc& controller_of(const Doc& object);

/// A pod's affinity for those nodes. The scheduler looks a name up without going through all nodes.
Doc affinity_to(const Strings& nodes);

struct Condition {
  std::string type;
  bool status = false;
  /// One CamelCase word.
  std::string reason;
  std::string message;
};

/// The entry of `status.conditions`, or null.
const Doc& find_condition(const Doc& object, std::string_view type);
bool is_true(const Doc& object, std::string_view condition_type);
/// Adds or replaces an entry of `status.conditions`. Its lastTransitionTime moves only with its status.
void set_condition(Doc& object, const Condition& condition, Time now);

/// `text` as a DNS label, which also suits a label's value. Text that has to be changed or cut ends in its
/// hash, so that different texts keep different names. The same in every release.
std::string dns_label(std::string_view text, size_t longest = 63);

/// RFC 3339, with any offset and fraction.
std::optional<Time> parse_time(std::string_view text);

}  // namespace muster::kube
