#pragma once

#include <string>
#include <vector>

#include "features/placement/read/reading.h"

namespace muster::placement {

/// The set, a scaling group or a clique, as a PodCliqueSet's template has it.
struct SetPart {
  std::string name;
  /// "the clique 'worker'", for messages.
  std::string title;
  const Doc* written = nullptr;
  int64_t replicas = 1;
  int64_t min_available = 1;
  /// Its own, or else inherited. Empty if it has not opted in.
  std::string topology;
  Pack pack;
  /// A clique's scaling group, or -1.
  int group = -1;
  /// A scaling group's cliques.
  std::vector<size_t> cliques;
};

/// It points into the object that it was read from.
struct SetTemplate {
  SetPart set;
  std::vector<SetPart> groups;
  std::vector<SetPart> cliques;
  /// With no name if no part opted in.
  Topology topology;
};

/// Reads constraints of both generations, and checks them as Grove does. Throws InvalidInput.
SetTemplate read_set_template(const Doc& object, const ReadContext& reading);

}  // namespace muster::placement
