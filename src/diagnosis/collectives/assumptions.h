#pragma once

#include <set>
#include <string>

#include "diagnosis/parameters.h"

namespace muster::diagnosis {

/// What the inference is told about the runs of one cohort.
struct Assumptions {
  NoisePriors priors = kModel.on_gpus;
  /// The share of its speed that a sound group may lose, and the smallest loss that is looked for.
  double tolerance = 0;
  double least_loss = 0;
  /// The size of the smallest group that uses a link.
  int small = 2;
  /// Faults that come and go are expected.
  bool thorough = false;
  /// NVLink between nodes is in use, and so is tested apart from the network.
  bool nvlink = false;
  /// If not empty, the label that names each node's leaf.
  std::string topology_key;
  std::set<std::string> past_convictions;
};

}  // namespace muster::diagnosis
