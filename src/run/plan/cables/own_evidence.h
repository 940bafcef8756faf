#pragma once

#include <vector>

#include "run/plan/cables/flow_log.h"

namespace muster::cables {

/// What a cable shows by itself, with no flow's loss or rate.
struct OwnEvidence {
  diagnosis::PartId part = 0;
  /// Otherwise it is about the cable, in no one direction.
  bool directed = false;
  double likelihood_ratio = 1;
  Reason reason = Reason::kLinkErrors;
  std::string words;
  /// Empty if no job showed it.
  std::string job;
  /// A second link, where either of the two may be the cause.
  diagnosis::PartId other = diagnosis::kNoPart;
};

struct OwnReadings {
  std::vector<OwnEvidence> evidence;
  Strings warnings;
};

/// From the subnet's port counters, the hosts' own counters, and the links' widths and speeds.
OwnReadings read_own_evidence(const CableSite& site, const Evidence& evidence);

}  // namespace muster::cables
