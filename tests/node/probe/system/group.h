#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/process.h"

namespace muster::test {

using Record = std::map<std::string, std::string>;

/// What the processes of a group did.
struct GroupRun {
  /// By node; 128 and the signal for one that was killed.
  std::vector<int> statuses;
  /// Both streams of all nodes, node by node.
  std::string output;

  /// The `# muster KIND` lines.
  std::vector<Record> records(std::string_view kind) const;
  /// Each as "NODE DEVICE CLASS", with "-" for no device, sorted.
  Strings errors() const;
  /// One metric's values by device.
  std::map<std::string, std::vector<double>> figures(std::string_view metric) const;
  /// The table's rows, split into columns.
  std::vector<Strings> rows() const;
};

struct GroupSpec {
  int nodes = 1;
  std::string command;
  Environment env;
  /// The test plays the agents' part, in place of TCP.
  bool relayed = false;
  /// A node that is expected never to end, and is stopped once the others have.
  int hung_node = -1;
  /// Nodes that get another command; an empty one is never started.
  std::map<int, std::string> other_commands;
  std::string program;
};

/// Runs muster-probe on loopback, with nodes named n0, n1 and so on.
GroupRun run_group(const GroupSpec& spec);

/// 127.0.0.1 and a port that is free now.
std::string free_endpoint();

}  // namespace muster::test
