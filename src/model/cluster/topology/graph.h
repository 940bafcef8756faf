#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/cluster/cluster.h"

namespace muster::topology {

/// No tree has more tiers of switches.
constexpr int kMaxTiers = 16;

/// What Slurm calls a clique.
struct Block {
  std::string name;
  /// Empty for a block that has no nodes, and only keeps its neighbours apart.
  std::string clique;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("clique", self.clique);
  }
};

/// A fault that the description alone shows.
struct Flaw {
  /// link, uplink, cable or node.
  std::string kind;
  /// The node, or the switch below the link.
  std::string name;
  std::string reason;
  std::string message;
  /// Of a cable, its other end.
  std::optional<std::string> peer;
  /// Which of the graph's links it is about, if it is about one. It is not stored.
  std::optional<size_t> link;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("name", self.name);
    field("reason", self.reason);
    field("message", self.message);
    field("peer", self.peer);
  }
};

/// What a source is best at, which decides who wins when several are merged. The first two only name nodes: a
/// scheduler's, and those that the user chose.
enum class Basis { kScheduler, kChoice, kNodeList, kSlurm, kCables, kGpus };

/// The model that every source is read into and every output is written from, as coarse as its sources. Each
/// node's `switches` and `clique` are derived from the rest.
struct Graph : Network {
  Basis basis = Basis::kNodeList;
  Cluster cluster;
  /// In the order of the Slurm file that named them.
  std::vector<Block> blocks;
  std::vector<int64_t> block_sizes;
  /// It is from a cable plan, which does not say which of its devices are hosts.
  bool guesses_hosts = false;
  /// What reading and merging gave reason to doubt.
  Strings warnings;
};

/// The graph as a run keeps it: its nodes, with their network.
Cluster whole_cluster(Graph graph);
/// A cluster of nodes that have nothing but these names, which may repeat.
Cluster cluster_of(Strings names);

}  // namespace muster::topology
