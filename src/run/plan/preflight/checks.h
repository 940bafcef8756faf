#pragma once

#include <string>
#include <vector>

#include "run/plan/workflow_spec.h"

namespace muster {

inline constexpr const char* kPreflightCategory = "preflight";

inline bool is_preflight(const WorkflowSpec& workflow) { return workflow.category == kPreflightCategory; }

/// Each node with the next, and the last with the first.
std::vector<Strings> ring_pairs(const Strings& nodes);
/// "dp/0-7, pp/3"
std::string brief_groups(const Strings& groups);

}  // namespace muster
