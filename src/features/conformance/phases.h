#pragma once

#include "features/conformance/submission.h"

// Each submits the gang, follows it to a verdict, and records it however that ends. It returns what it saw,
// having accused any member that started alone, or throws CouldNotTest.

namespace muster::conformance {

/// Every member must have a node and succeed by `deadline`.
std::string see_it_run(Submission& submission, Time deadline, Recorder& recorder);

/// No member may start during `hold`, and the scheduler must refuse the gang.
std::string see_it_refused(Submission& submission, Duration hold, Recorder& recorder);

}  // namespace muster::conformance
