#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ipv4.h"
#include "diagnosis/cables/path_sample.h"
#include "model/cluster/topology/network.h"

namespace muster::diagnosis {

/// A NIC's port of one of the run's nodes.
struct Endpoint {
  std::string node;
  std::string device;
  /// 0 if it sends and receives no flows.
  Ipv4 address = 0;
  /// Flows stay on one rail.
  int rail = 0;
  /// Its place among the network's links, or -1.
  int link = -1;
  /// Its node's leaf in the tree; empty if that is unknown.
  std::string rack;
};

/// The cables and switches that the endpoints' traffic may cross, as numbered parts: those of the network,
/// and where it tells nothing, those that flows have revealed. It refers to the network.
class CableGraph {
 public:
  /// Parts 2n and 2n + 1 are cable n, upwards and downwards. Cable n is the network's link n, if it has one.
  struct Cable {
    /// Switches, or -1.
    int lower = -1;
    int upper = -1;
    /// The endpoint at its lower end, or -1.
    int endpoint = -1;
    /// Another cable joins the same two switches.
    bool parallel = false;
  };
  /// A switch's cables.
  struct Junction {
    std::vector<int> uplinks;
    std::vector<int> downlinks;
  };

  CableGraph(const topology::Network& network, std::vector<Endpoint> endpoints);
  ~CableGraph();

  const topology::Network& network() const { return network_; }
  const std::vector<Endpoint>& endpoints() const { return endpoints_; }
  const std::vector<Cable>& cables() const { return cables_; }
  const std::vector<Junction>& switches() const { return switches_; }

  static PartId upwards(int cable) { return 2 * cable; }
  static PartId downwards(int cable) { return 2 * cable + 1; }
  PartId part_of_switch(int number) const { return static_cast<PartId>(2 * cables_.size()) + number; }
  PartId size() const { return part_of_switch(static_cast<int>(switches_.size())); }
  bool is_cable(PartId part) const { return part < part_of_switch(0); }

  int cable_of(int endpoint) const { return own_cables_[endpoint]; }
  /// -1 if the network does not say.
  int leaf_of(int endpoint) const { return cables_[cable_of(endpoint)].upper; }
  /// Each -1 for an unknown address. The part is the one by which packets reach that port.
  int endpoint_at(Ipv4 address) const;
  PartId part_into(Ipv4 address) const;
  /// The switch that a direction of a cable leads to, or comes from; -1 for a host.
  int head_of(PartId part) const { return part % 2 == 0 ? cables_[part / 2].upper : cables_[part / 2].lower; }
  int tail_of(PartId part) const { return head_of(part ^ 1); }

  std::vector<int> endpoints_below(int number) const;

 private:
  struct Addresses;

  const topology::Network& network_;
  std::vector<Endpoint> endpoints_;
  std::vector<Cable> cables_;
  std::vector<Junction> switches_;
  std::vector<int> own_cables_;
  std::unique_ptr<Addresses> addresses_;
};

}  // namespace muster::diagnosis
