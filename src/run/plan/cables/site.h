#pragma once

#include <vector>

#include "diagnosis/cables/cable_graph.h"
#include "run/plan/planner.h"

namespace muster::cables {

/// The probe's tests, which are also the jobs' purposes.
inline constexpr const char* kPathsTest = "paths";
inline constexpr const char* kPortsTest = "ports";
inline constexpr const char* kRoutesTest = "routes";

/// What is known of a cohort's cables before anything runs. It refers to its arguments.
struct CableSite {
  CableSite(const WorkflowSpec& workflow, size_t cohort_index, const Cluster& whole);
  /// All nodes' cables, with no flows.
  explicit CableSite(const Cluster& whole);

  /// The NICs that flows go between, and those that only the network knows of.
  struct Survey {
    std::vector<diagnosis::Endpoint> endpoints;
    /// For each of them; null for the latter.
    std::vector<const Nic*> nics;
    /// What keeps a NIC from being tested.
    Conclusion notes;
  };

  const Cluster& cluster;
  size_t cohort = 0;
  Strings nodes;
  Survey survey;
  diagnosis::CableGraph graph;
  DiagnosisOptions options;
  bool on_gpus = false;
  /// Flows can tell more than the collectives do: there is a plan, a router or a second rail.
  bool sends_flows = false;
  /// It is an InfiniBand subnet, whose counters an agent may be able to read.
  bool reads_ports = false;
  /// It is one on which pairs of GPU nodes may fill each cable, once its routes are known.
  bool runs_pairs = false;
  /// NVLink between nodes must be kept out of those runs.
  bool has_nvlink = false;
  /// The part that a retest is about, as its finding named it: "leaf1:swp6", "h1:rail0" or an address.
  std::string focus;
};

}  // namespace muster::cables
