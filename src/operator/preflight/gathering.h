#pragma once

#include <functional>
#include <vector>

#include "base/units.h"
#include "clients/kube/kind.h"
#include "model/groups/group_map.h"
#include "operator/preflight/gpus.h"

namespace muster::preflight {

/// The pods of one attempt end their checks within this of each other. One that ended earlier gave up.
constexpr Duration kCheckStragglers = std::chrono::seconds(15);

/// What a map needs besides the pods.
struct MapInputs {
  ObjectLookup lookup;
  /// The Node object, or null.
  std::function<Doc(const std::string& name)> node;
  GpuNames gpus;
  Time now;
};

/// The map of `gang` as its pods now stand; see seat_pods. What is wrong with them is in its `awaited`,
/// `refused` or `obstacle`. The same pods always give the same attempt. Passes on ApiError from the lookup.
GroupMap gather_map(const kube::Key& gang, const std::vector<Doc>& pods, const MapInputs& world);

}  // namespace muster::preflight
