#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace muster::probe {

/// Without empty items or spaces around them.
Strings comma_list(std::string_view text);

/// Faults planted on this node by MUSTER_PROBE_DRILL.
struct Drills {
  bool corrupt = false;
  bool crash = false;
  bool hang = false;
  bool slow = false;
};

/// What the environment says about this process's place in its group.
struct Place {
  int node = 0;
  int nodes = 1;
  std::string name;
  /// The socket to the agent, or -1.
  int link_fd = -1;
  /// The agent would like this process to stay for the next group, once its test has passed.
  bool keep = false;
  Drills drills;
};

/// Throws InvalidInput.
Place find_place();

}  // namespace muster::probe
