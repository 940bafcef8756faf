#pragma once

#include <functional>
#include <string>

#include "plan/planner.h"

namespace muster {

/// A planner's own rules for reading its jobs.
struct AttributionRules {
  /// Whether the node has passed all that the workflow asks of it.
  std::function<bool(const std::string& node)> proven;
  /// Whether the node is known not to be the cause of that job's failure. May be empty.
  std::function<bool(const std::string& node, const Job& failed)> cleared;
};

/// Turns jobs' results into findings about nodes, blaming as few as the evidence allows, and accounts for
/// every node that is neither blamed nor proven.
Conclusion attribute(const WorkflowSpec& workflow, const Evidence& evidence, const AttributionRules& rules);

/// A finding's kind: gpu, nic, or node for anything else.
std::string kind_of_device(std::string_view device);

}  // namespace muster
