#pragma once

#include <optional>
#include <set>
#include <vector>

#include "cli/command_line.h"
#include "clients/kube/client.h"
#include "features/placement/cluster_state.h"
#include "features/placement/read/reading.h"

namespace muster::cli {

/// What `muster place` works on, from files or else from a live cluster, each part read when it is first
/// needed. Throws InvalidInput or CouldNotTest.
class PlaceInputs {
 public:
  explicit PlaceInputs(const Arguments& arguments);

  /// The workload's own object. Null for bare pods and for --nodes.
  const Doc* manifest() const;
  placement::GangSpec workload();
  /// With the running pods on it, and without the nodes to avoid. It takes the nodes along, so ask for it
  /// last.
  placement::ClusterState site();
  /// All that FILE holds.
  const std::vector<Doc>& objects() const { return objects_; }
  /// The cluster's Pods, and for an audit its PodGangs.
  const std::vector<Doc>& running();

  /// What the user should know about the inputs.
  Strings warnings;

 private:
  bool is_on_slurm() const { return chosen_backend(arguments_).on_slurm(); }
  /// Whether a Kubernetes cluster is asked.
  bool is_live() const {
    return arguments_.has("--backend") ? !is_on_slurm() : !arguments_.has("--inventory");
  }
  const kube::Client& client();
  const Cluster& cluster();
  std::vector<placement::Topology> topologies();
  void avoid_convicted(placement::ClusterState& site);

  const Arguments& arguments_;
  std::string source_;
  std::vector<Doc> objects_;
  std::optional<kube::Client> client_;
  std::optional<Cluster> cluster_;
  /// On Slurm, the nodes that are not idle.
  Strings busy_;
  /// Those in which the inventory shows a GPU with an NVLink problem.
  std::set<std::string> degraded_;
  std::optional<std::vector<Doc>> running_;
};

}  // namespace muster::cli
