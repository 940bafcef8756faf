#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "features/placement/placement.h"
#include "features/placement/read/reading.h"

namespace muster::placement::fixtures {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// "dc": block, rack and host, by the labels of those names and the hostname.
Topology topology(const std::string& preferred = "");

/// Racks of so many nodes of 8 GPUs, by block. The nodes are n1, n2, ...; the blocks b1, ...; the racks r1,
/// ...
std::vector<Node> racks(const std::vector<std::vector<int>>& blocks);
ClusterState site_of(std::vector<Node> nodes);

GangSpec read(const std::string& manifests, ReadContext reading = {.topologies = {topology()}});

/// An indexed Job "train" of `pods` pods with `gpus` each. `spec` is the inside of a YAML flow map.
/// `muster.dev/` is put before each annotation's key, and the topology is named if there are any.
std::string job(int pods, int gpus, const Labels& annotations = {}, const std::string& spec = "");

/// A PodCliqueSet "serve": a scaling group "engine" of a leader and two workers, and a clique "router". The
/// constraints are YAML flow maps, or empty.
struct CliqueSet {
  std::string set;
  std::string group;
  std::string worker;
  std::string router;
  int replicas = 1;
  int engines = 2;
  int min_engines = 1;

  std::string text() const;
};

/// The nodes in use, as a host list.
std::string node_list(const Placement& placement);
/// "group kind domain", then "!" if it is not satisfied.
Strings outcomes(const GangSpec& workload, const Placement& placement);
/// "group kind domain" of each constraint.
Strings asked(const GangSpec& workload);

}  // namespace muster::placement::fixtures
