#pragma once

#include <map>
#include <vector>

#include "base/ipv4.h"
#include "base/random.h"
#include "base/units.h"
#include "formats/doc/doc.h"
#include "model/cluster/cluster.h"

namespace muster::sim {

/// A rail-optimised Ethernet fabric, cable by cable. Each rack has a leaf for each rail, and each pod of
/// racks has its own spines on each rail. Link 2n is cable n upwards, and 2n + 1 downwards.
class Cabling {
 public:
  struct CableFault {
    /// The share of its rate that is left, and of its packets that it loses.
    double factor = 1;
    double loss = 0;
    /// It loses them only while it is more than half full.
    bool under_load = false;
    /// It is down for a second in each period.
    Duration flap_period{};
    /// Routing leaves it out.
    bool unplugged = false;

    static constexpr Duration kDownTime{1000};
    /// The share of the time for which it is up.
    double uptime() const {
      if (flap_period == Duration()) return unplugged ? 0 : 1;
      return std::max(0.0, 1 - to_seconds(kDownTime) / to_seconds(flap_period));
    }
  };

  /// `doc` is a checked `cabling`. `racks` has each node's.
  Cabling(const Doc& doc, std::vector<int> racks, int rails, double nic_gbps, uint64_t seed);

  /// Gives the nodes their NICs, and the cluster its cable plan unless the description hides that.
  void describe(Cluster& cluster) const;
  /// `entry` is a checked fault of a cable. Throws InvalidInput.
  void plant(const Doc& entry, const Cluster& cluster);

  int rails() const { return rails_; }
  size_t links() const { return 2 * static_cast<size_t>(cores_begin_ + pods_ * rails_ * spines_ * cores_); }
  double link_gbps() const { return nic_gbps_; }
  /// What one CPU can send.
  double probe_gbps() const { return probe_gbps_; }
  bool is_adaptive() const { return routing_ == "adaptive"; }
  const std::map<int, CableFault>& faults() const { return faults_; }
  /// A sound one where there is none.
  const CableFault& fault_on(int link) const;

  /// Cables of hosts are numbered by node, and then by rail.
  int host_cable_at(Ipv4 address) const { return static_cast<int>((address - kFirstAddress) / 2); }
  bool is_host_cable(int cable) const { return cable >= 0 && cable < uplinks_begin_; }
  /// The links from one host's cable to another's. `flow` is what the switches hash.
  std::vector<int> route(int from, int to, uint64_t flow) const;
  /// How the switch at the end of a link answers an expired packet; 0 if it does not.
  Ipv4 answer_after(int link, Random& dice) const;

 private:
  static constexpr Ipv4 kFirstAddress = 10U << 24;

  /// Switches are numbered leaves first, then spines, then cores.
  struct End {
    /// -1 for a host.
    int owner = -1;
    int port = 0;
  };
  std::pair<End, End> ends_of(int cable) const;
  std::string switch_name(int number) const;
  topology::Link link_of(int cable, const Cluster& cluster) const;
  int uplinks_per_leaf() const { return spines_ * parallel_; }

  std::vector<int> racks_;
  std::vector<int> first_nodes_;
  int rails_;
  double nic_gbps_;
  uint64_t seed_;
  int spines_;
  int parallel_;
  int racks_per_pod_;
  int pods_;
  int cores_;
  int leaves_;
  /// The ports of a leaf that hosts take.
  int host_ports_ = 0;
  int uplinks_begin_;
  int cores_begin_;
  std::string routing_;
  std::string answers_;
  bool has_plan_;
  double probe_gbps_;
  /// By link.
  std::map<int, CableFault> faults_;
};

}  // namespace muster::sim
