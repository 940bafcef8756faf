#pragma once

#include "base/text.h"

namespace muster {
struct Run;
}

namespace muster::explain {

/// A sentence for each of the first few failed jobs of a WorkloadRun whose log names a cause or a suspect.
/// `folder` holds the run's logs.
Strings explain_failed_jobs(const Run& run, const std::string& folder);

}  // namespace muster::explain
