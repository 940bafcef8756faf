#pragma once

#include <vector>

#include "api/certification.h"
#include "plan/conclusion.h"

namespace muster {

/// A Certification's targeted nodes: those that can be tested, and each of the others with its reason.
struct Fleet {
  std::vector<const Node*> ready;
  Conclusion excluded;
};

/// Points into `cluster`. Throws CouldNotTest if no node is targeted.
Fleet select_fleet(const Certification& certification, const Cluster& cluster);

}  // namespace muster
