#pragma once

#include <string>
#include <vector>

#include "features/placement/emit/emit.h"

namespace muster::placement {

/// Some pods, with what is asked of them, in a tree whose children share no pod.
struct Nest {
  /// A DNS label, unique in the workload.
  std::string name;
  /// Ascending.
  std::vector<int> pods;
  /// Into Workload::constraints, or -1.
  int required = -1;
  int preferred = -1;
  std::vector<Nest> children;
};

/// What a scheduler's groups can say.
struct NestLimits {
  /// What messages call the scheduler.
  std::string scheduler;
  /// How many constrained groups may lie within each other, inside the gang.
  size_t depth = 0;
  /// Whether a group may have both a required and a preferred level.
  bool both = true;
  /// Whether a level must be one of `scheduler_levels`.
  bool needs_topology = true;
};

/// The workload's gangs, each with all its scaled replicas, so that what is asked of the whole holds across
/// them. Required constraints are taken first, and those left out get their reason in `emission`.
std::vector<Nest> nest_gangs(const GangSpec& workload, const NestLimits& limits, Emission& emission);

/// Gives the pods that are in none of a nest's children a child for each role, all the way down. A nest of
/// one role without children stays a leaf.
void add_role_leaves(const GangSpec& workload, Nest& nest);

/// `text` as a DNS label. One that has to be cut ends in its hash, so that names stay apart.
std::string nest_name(std::string text);

/// The topology's levels down to the host, below which KAI and Kueue take none.
std::vector<TopologyLevel> scheduler_levels(const Topology& topology);
/// Why a constraint is none of a scheduler's business, or empty: it is overruled, or has no level.
std::string why_withheld(const GangSpec& workload, size_t constraint, bool needs_topology);
/// KAI's or Kueue's Topology.
Doc topology_object(const Topology& topology, const char* api_version);

Emission emit_kueue(const GangSpec& workload, const Doc* manifest, const std::string& queue);

}  // namespace muster::placement
