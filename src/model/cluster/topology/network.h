#pragma once

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/forwarding.h"

namespace muster::topology {

/// One end of a link.
struct Port {
  /// kAdapter is a NIC that belongs to no known node.
  enum class Kind { kNode, kSwitch, kAdapter };

  Kind kind = Kind::kNode;
  /// The name of the node or switch, or how the adapter describes itself.
  std::string owner;
  /// A node's NIC, such as mlx5_0; an Ethernet switch's port, such as swp6; or an adapter's GUID. Like the
  /// number, it is unset in a coarse source.
  std::string device;
  int number = 0;
  /// Its IPv4 address, or on InfiniBand its device's GUID and LID.
  std::optional<std::string> address;
  std::optional<int> lid;

  /// "n3 mlx5_0", "leaf1 port 3".
  std::string text() const;
  /// As a finding names it: "n3:mlx5_0", "leaf1:3", "leaf1:swp6".
  std::string label() const;
  bool on_switch() const { return kind == Kind::kSwitch; }
  auto place() const { return std::tie(kind, owner, device, number); }
  auto operator<=>(const Port& other) const { return place() <=> other.place(); }
  bool operator==(const Port& other) const { return place() == other.place(); }

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("name", self.owner);
    field("device", self.device);
    field("port", self.number);
    field("address", self.address);
    field("lid", self.lid);
  }
};
constexpr auto names_of(Port::Kind /*unused*/) {
  return std::to_array<std::string_view>({"node", "switch", "adapter"});
}

struct Link {
  /// `lower` is the end that is nearer to the nodes.
  Port lower;
  Port upper;
  /// Its lanes and their generation, such as 4 and NDR; 0 and empty where the source does not tell.
  int width = 0;
  std::string speed;
  /// As iblinkinfo tells them: what both ends can do, if that is more, and a state other than Active.
  std::optional<std::string> could_be;
  std::optional<std::string> state;

  static void fields(auto& self, auto&& field) {
    field("lower", self.lower);
    field("upper", self.upper);
    field("width", self.width);
    field("speed", self.speed);
    field("couldBe", self.could_be);
    field("state", self.state);
  }
};

struct Switch {
  /// Unique in its graph.
  std::string name;
  /// Its GUID, or what a comment in a Slurm file calls it. May be empty.
  std::string id;
  /// 0 for a leaf; -1 if no path leads from it to a host.
  int tier = -1;
  /// Its name in the tree, which it shares with the switches that serve the same nodes. Empty if no node is
  /// below it there.
  std::string group;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("id", self.id);
    field("tier", self.tier);
    field("group", self.group);
  }
};

/// A GPU's place in an NVLink fabric.
struct Gpu {
  std::string node;
  /// Such as gpu3.
  std::string device;
  /// Empty if it is in none.
  std::string clique;
  /// absent, healthy, unhealthy, or unknown for a GPU that cannot be read.
  std::string fabric = "absent";
  std::string problem;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("device", self.device);
    field("clique", self.clique);
    field("fabric", self.fabric);
    field("problem", self.problem);
  }
};

/// Error counters that a port has shown.
struct PortErrors {
  /// The GUID and description of its switch or adapter. perfquery gives only a LID, as "lid3".
  std::string id;
  std::string description;
  int port = 0;
  /// As in "[SymbolErrorCounter == 12] [LinkDownedCounter == 1]".
  std::string counters;
  /// Which source it is from, counted from 0 among those that hold counters.
  int reading = 0;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("description", self.description);
    field("port", self.port);
    field("counters", self.counters);
    field("reading", self.reading);
  }
};

/// What joins a cluster's nodes, as far as its sources tell.
struct Network {
  std::vector<Gpu> gpus;
  std::vector<Switch> switches;
  std::vector<Link> links;
  std::vector<PortErrors> port_errors;
  /// How many sources held counters. ibqueryerrors lists only the ports that have counted errors.
  int counter_readings = 0;
  ForwardingTables forwarding;
  /// Where hosts say that they are plugged in, by LLDP.
  std::vector<Link> neighbours;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("switches", self.switches);
    field("links", self.links);
    field("portErrors", self.port_errors);
    field("counterReadings", self.counter_readings);
    field("forwarding", self.forwarding);
    field("neighbours", self.neighbours);
  }
};

}  // namespace muster::topology
