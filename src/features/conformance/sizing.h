#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/doc/doc.h"

namespace muster::conformance {

/// CPU in thousandths, and memory in bytes.
struct Room {
  int64_t cpu = 0;
  int64_t memory = 0;
};

/// What each member of the positive phase asks for, and the least that any member does.
constexpr Room kSmallMember = {100, int64_t{128} << 20};

struct NodeRoom {
  std::string name;
  Room allocatable;
  /// Nothing, on a node that has no pod slot left.
  Room free;
};

/// How many members of that size `room` holds.
int64_t members_in(const Room& room, const Room& member);

/// A gang that cannot fit.
struct Sizing {
  int64_t members = 0;
  Room member;
  /// The nodes that it is kept to. They are few, so it stays small on any cluster, and no node that an
  /// autoscaler adds can make it fit.
  std::vector<NodeRoom> nodes;
  /// How many members those would hold if they were empty, so that no job's end makes it fit either.
  int64_t most = 0;
  /// How many fit now. It is 0 only if no node has a 64th of its CPU or memory free.
  int64_t fit = 0;
};

/// `nodes` are the schedulable ones, and not empty. The gang has at least `fewest` members.
Sizing size_gang(std::vector<NodeRoom> nodes, int64_t fewest = 2);

/// As a container's requests.
Doc to_quantities(const Room& room);
Doc describe(const Sizing& sizing);

}  // namespace muster::conformance
