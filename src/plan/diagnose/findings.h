#pragma once

#include "plan/conclusion.h"
#include "plan/diagnose/assessment.h"

namespace muster::diagnosis {

/// The parts that are convicted, by inference or by a job's own output.
std::vector<Finding> list_findings(const Assessment& state, const WorkflowSpec& workflow);

/// Adds each node that is neither at fault nor cleared, and the doubts that change no verdict. `finished`
/// says that no further round would have told anything.
void add_doubts(const Assessment& state, bool finished, Conclusion& conclusion);

/// "node-007", "the uplink of leaf-03".
std::string describe_part(const Part& part, const Layout& layout);

/// A loss, which is the logarithm of a ratio of speeds, as the share of the speed that is lost.
double slowdown_of(double loss);

}  // namespace muster::diagnosis
