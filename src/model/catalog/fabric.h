#pragma once

#include <string>
#include <vector>

#include "model/cluster/cluster.h"

namespace muster {

/// How to tell one kind of network. Every part that is given must match.
struct FabricRule {
  std::string fabric;
  /// A shell pattern for the extended resources that stand for its NICs.
  std::string resource;
  std::string instance_type;
  std::string platform;
  /// A job needs all that a node has of every such resource, and not some of one.
  bool request_all = false;

  static void fields(auto& self, auto&& field) {
    field("fabric", self.fabric);
    field("resource", self.resource);
    field("instanceType", self.instance_type);
    field("platform", self.platform);
    field("requestAll", self.request_all);
  }
};

struct Fabric {
  /// Empty if the nodes show none.
  std::string name;
  /// The resources that stand for its NICs.
  Strings resources;
  bool request_all = false;
};

/// The fabric of the first rule that at least half of `nodes` meet, so that a node which has lost its NICs
/// changes nothing for the others.
Fabric detect_fabric(const std::vector<FabricRule>& rules, const std::vector<const Node*>& nodes);

}  // namespace muster
