#pragma once

#include <string>

#include "base/text.h"
#include "base/units.h"

namespace muster {

/// All that it takes to make a backend. It is journalled, so that a run resumes on the same one.
struct BackendConfig {
  std::string name = "local";
  /// The inventory's content, and what messages call it. Only the simulator's is needed again on resuming.
  std::string inventory;
  std::string inventory_source;
  /// Set if the inventory is a file, which can be watched.
  std::string inventory_path;

  int local_nodes = 4;
  Strings launcher;
  Strings ssh = {"ssh"};
  /// Where hosts keep their copy of the probe for the run; empty is their temporary folder.
  std::string remote_dir;
  /// Holds the probe, if not the one beside muster.
  std::string probe_dir;
  Duration agent_timeout = std::chrono::seconds(30);
  /// Read the nodes' error counters around each job.
  bool counters = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("inventory", self.inventory);
    field("inventorySource", self.inventory_source);
    field("inventoryPath", self.inventory_path);
    field("localNodes", self.local_nodes);
    field("launcher", self.launcher);
    field("ssh", self.ssh);
    field("remoteDir", self.remote_dir);
    field("probeDir", self.probe_dir);
    field("agentTimeoutMs", self.agent_timeout);
    field("counters", self.counters);
  }
};

}  // namespace muster
