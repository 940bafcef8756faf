#pragma once

#include <memory>

#include "run/engine/backend.h"

namespace muster {

/// On Kubernetes, any job but the probe's takes one more pod on each node for it.
enum class Counted { kEveryJob, kProbeJobs };

/// `backend`, with the nodes' error counters read before and after each job, by the probe, and their changes
/// added to the job's end. A reading that fails or hangs costs the job nothing but its counters.
std::unique_ptr<Backend> with_counters(std::unique_ptr<Backend> backend, Counted counted);

}  // namespace muster
