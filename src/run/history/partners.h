#pragma once

#include <set>
#include <string>

#include "run/engine/verdict.h"

namespace muster::history {

using NodeSet = std::set<std::string>;

/// The nodes that a retest of those `in_doubt` needs beside them, to fill groups, to be compared with, and to
/// take the paths on which `workflow` came to its `verdict`.
NodeSet partners_for(const NodeSet& in_doubt, const Workflow& workflow, const WorkflowVerdict& verdict);

}  // namespace muster::history
