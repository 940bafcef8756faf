#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/sim/description.h"
#include "backends/sim/request.h"
#include "base/random.h"

namespace muster::sim {

/// The way that a job's data takes.
struct Route {
  /// Indices into the inventory, in rank order.
  std::vector<size_t> nodes;
  bool network = false;
  /// Some of its nodes reach each other by NVLink.
  bool between_nodes_by_nvlink = false;
  /// For each switch whose uplink it crosses: how much it sends through it, in nodes' worth.
  std::map<size_t, double> crossings;
  size_t tiers_crossed = 0;
  /// With a cabling: places in the traffic, and what each flow sends there, in NICs' worth.
  std::vector<std::pair<uint32_t, float>> links;
};

/// What all running jobs send through each switch's uplink, in nodes' worth, and then through each link of a
/// cabling.
using Traffic = std::vector<double>;

/// A fault that shows in one run.
struct Hit {
  const Fault* fault = nullptr;
  /// The position in the group of the node that it sits on, or of one below the switch.
  size_t rank = 0;
  /// When it begins to show, counted from the simulation's start.
  Duration after{};
};

/// The hardware: what a group of nodes measures, and which planted faults it meets.
class Model {
 public:
  explicit Model(ClusterDescription description);

  const ClusterDescription& description() const { return description_; }
  Traffic no_traffic() const;
  int rails(const JobRequest& request) const;

  /// Throws CouldNotTest for a node that the cluster lacks.
  Route route(const Strings& nodes, const JobRequest& request) const;
  /// The faults on the route that show this time, whenever they begin, for a job that begins at `start`.
  std::vector<Hit> hits(const Route& route, const JobRequest& request, Duration start, Random& dice) const;

  /// The bus bandwidth in GB/s of sound hardware with nothing else running.
  double healthy_bandwidth(const Route& route, const JobRequest& request) const;
  /// The share of that which is left at `time` by slow parts and by `traffic`, which includes the route's
  /// own. With `rail` set, on that rail alone.
  double share_left(const Route& route, const JobRequest& request, const std::vector<Hit>& hits,
                    const Traffic& traffic, Duration time, std::optional<int> rail = {}) const;
  /// How the node's GPUs compare with an H100, in round figures.
  double generation(size_t node) const;
  /// How a healthy node compares with a perfect one.
  double grade(size_t node) const { return grades_[node]; }

 private:
  void add_flows(size_t from, size_t to, const JobRequest& request, Route& route) const;
  /// The bus bandwidths that NVLink or the host's memory allow, and the network. Infinity where unused.
  double inner_bandwidth(const Route& route, const JobRequest& request) const;
  double network_bandwidth(const Route& route, const JobRequest& request) const;
  void add_all_to_all(const JobRequest& request, Route& route) const;
  double share_on_links(const Route& route, const Traffic& traffic) const;
  bool touches(const Fault& fault, size_t node, const Route& route, const JobRequest& request) const;

  ClusterDescription description_;
  std::unordered_map<std::string, size_t> node_index_;
  std::unordered_map<std::string, size_t> switch_index_;
  std::vector<std::vector<size_t>> above_;
  std::vector<double> capacity_;
  size_t first_link_ = 0;
  std::vector<double> grades_;
  /// Indices into the description's faults, for each node and for each switch.
  std::vector<std::vector<size_t>> node_faults_;
  std::vector<std::vector<size_t>> switch_faults_;
};

}  // namespace muster::sim
