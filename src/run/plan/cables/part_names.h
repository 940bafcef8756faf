#pragma once

#include <array>

#include "run/plan/cables/cable_review.h"

namespace muster::cables {

/// Where a direction of a cable starts and ends: each a port as DEVICE:PORT, a hop's address, or words for
/// what is not known. It is no switch.
std::array<std::string, 2> ends_of(const CableReview& review, diagnosis::PartId part);

/// A finding with its kind, name, device, peer and ticket. Both directions of a cable give the same.
Finding identify_part(const CableReview& review, diagnosis::PartId part);

/// Those that a finding calls `name`, which for a host's cable is HOST:PORT.
std::vector<diagnosis::PartId> parts_called(const CableReview& review, const std::string& name);

/// "leaf2:swp6" for a cable, and "gpu01:rail0" for a host's.
std::string port_name(const Finding& finding);

}  // namespace muster::cables
