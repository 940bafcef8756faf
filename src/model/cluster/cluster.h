#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/cluster/topology/network.h"

namespace muster {

using Labels = std::map<std::string, std::string>;

inline constexpr const char* kCliqueLabel = "nvidia.com/gpu.clique";
inline constexpr const char* kGpuProductLabel = "nvidia.com/gpu.product";
inline constexpr const char* kGpuCountLabel = "nvidia.com/gpu.count";
/// How many of its GPUs the run holds, if not all.
inline constexpr const char* kGpuShareLabel = "muster.dev/gpu-share";
inline constexpr const char* kGpuPresentLabel = "nvidia.com/gpu.present";
inline constexpr const char* kHostnameLabel = "kubernetes.io/hostname";
inline constexpr const char* kGpuResource = "nvidia.com/gpu";
/// What the device plug-in may call time-sliced GPUs.
inline constexpr const char* kSharedGpuResource = "nvidia.com/gpu.shared";

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  static void fields(auto& self, auto&& field) {
    field("key", self.key);
    field("value", self.value);
    field("effect", self.effect);
  }
};

/// A network interface that may carry a workload's traffic, as the node's own survey found it.
struct Nic {
  std::string name;
  /// IPv4.
  std::string address;
  /// The speed that it negotiated; 0 if it gives none.
  int megabits = 0;
  /// Its RoCE device, such as mlx5_0, and its PCI address. Either may be empty.
  std::string rdma;
  std::string pci;
  /// It has a route through a gateway.
  bool routed = false;
  /// GLOO_SOCKET_IFNAME names it.
  bool gloo = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("address", self.address);
    field("mbps", self.megabits);
    field("rdma", self.rdma);
    field("pci", self.pci);
    field("routed", self.routed);
    field("gloo", self.gloo);
  }
};

/// A node, as far as its source describes it.
struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  bool cordoned = false;
  /// Why no work can be started on it. Empty if it is ready.
  std::string not_ready;
  std::string provider_id;
  /// Extended resources that it advertises, such as rdma/ib.
  std::map<std::string, int64_t> resources;
  /// All that a Node object offers, as written, and the types of its conditions that are true. They are for
  /// placement, and a run does not store them.
  std::map<std::string, std::string> allocatable;
  Strings true_conditions;

  std::string gpu_model;
  /// The GPUs that work, and those that it is known to be fitted with.
  std::optional<int> gpus;
  std::optional<int> gpus_fitted;
  /// The GPUs that someone else was using when the node was surveyed.
  Strings busy_gpus;
  /// Its GPUs could not be read, so it meets every condition on GPU labels: a dead node must not drop
  /// out of a target unnoticed.
  bool gpu_labels_unknown = false;
  /// Its multi-node NVLink domain, as <cluster UUID>.<clique>. Empty if it is in none.
  std::string clique;
  /// The switches above it, nearest first.
  Strings switches;
  /// In GB/s each way, where they are known: the rates of its fastest RDMA ports together, and what the PCIe
  /// slot of a GPU allows.
  std::optional<double> network_gbps;
  std::optional<double> pcie_gbps;
  std::optional<std::vector<Nic>> nics;
  /// By name, such as gpu3: what a ticket needs of each, as far as a survey has told it.
  std::optional<std::map<std::string, std::map<std::string, std::string>>> gpu_tickets;

  /// Null if the label is missing, which is not the same as empty.
  const std::string* label(const std::string& key) const;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("labels", self.labels);
    field("taints", self.taints);
    field("cordoned", self.cordoned);
    field("notReady", self.not_ready);
    field("providerId", self.provider_id);
    field("resources", self.resources);
    field("gpuModel", self.gpu_model);
    field("gpus", self.gpus);
    field("gpusFitted", self.gpus_fitted);
    field("busyGpus", self.busy_gpus);
    field("clique", self.clique);
    field("switches", self.switches);
    field("networkGBps", self.network_gbps);
    field("pcieGBps", self.pcie_gbps);
    field("nics", self.nics);
    field("gpuTickets", self.gpu_tickets);
  }
};

/// Nodes, in natural order whatever the source's was, and what joins them.
class Cluster {
 public:
  Cluster() = default;
  /// Throws InvalidInput if a name stands twice.
  explicit Cluster(std::vector<Node> nodes);

  const std::vector<Node>& nodes() const { return nodes_; }
  /// Null if there is no such node. The caller does not change the name.
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);

  /// It may also reach hosts that are none of the nodes.
  topology::Network network;

  static void fields(auto& self, auto&& field) {
    field("nodes", self.nodes_);
    field("network", self.network);
  }

 private:
  std::vector<Node> nodes_;
};

/// Throws InvalidInput unless `name` is safe to hand to ssh, mpirun and other launchers as a host.
void check_node_name(std::string_view name);

}  // namespace muster
