#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/doc/schema.h"
#include "model/cluster/cluster.h"

namespace muster::placement {

struct TopologyLevel {
  /// What users call it, such as rack.
  std::string domain;
  /// The node label that tells its domains apart.
  std::string key;

  bool operator==(const TopologyLevel&) const = default;
};

/// A ClusterTopology.
struct Topology {
  std::string name;
  /// The broadest first.
  std::vector<TopologyLevel> levels;
  /// The domain that opted-in groups prefer unless they say otherwise. Empty for none.
  std::string preferred_domain;
  bool workloads_may_prefer = true;

  /// Throws InvalidInput.
  const TopologyLevel& level(std::string_view domain) const;
  /// 1 for the broadest level; 0 if no level has that key.
  int depth_of(std::string_view key) const;
};

/// Of a ClusterTopology's spec.
Schema topology_schema();
/// muster's ClusterTopology, or Grove's ClusterTopology or ClusterTopologyBinding.
bool is_topology(const Doc& object);
/// Throws InvalidInput.
Topology read_topology(const Doc& object, std::string_view source);
/// Throws InvalidInput.
const Topology& find_topology(const std::vector<Topology>& topologies, std::string_view name);

/// What the cluster itself shows, named "default": the tiers of switches (core, spine, leaf), clique and
/// host. `asked` is any text that holds the domains that constraints name.
Topology evident_topology(const Cluster& cluster, std::string_view asked = {});

/// The node's value of a level's key. Null if it has none. The clique and the switches also come from sources
/// without labels, and the clique of a node outside any NVLink domain is none.
const std::string* level_value(const Node& node, const std::string& key);

}  // namespace muster::placement
