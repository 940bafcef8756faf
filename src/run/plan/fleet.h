#pragma once

#include <vector>

#include "model/findings/conclusion.h"
#include "model/manifest/certification.h"

namespace muster {

/// A Certification's targeted nodes: those that can be tested, and each of the others with its reason.
struct Fleet {
  std::vector<const Node*> ready;
  Conclusion excluded;
};

/// Points into `cluster`. Throws CouldNotTest if no node is targeted.
Fleet select_fleet(const Certification& certification, const Cluster& cluster);

}  // namespace muster
