#pragma once

#include <memory>

#include "run/engine/backend.h"

namespace muster {

/// On Kubernetes only the probe's jobs have agents beside them.
enum class Counted { kEveryJob, kProbeJobs };

/// `backend`, with the nodes' error counters read before and after each job, by the probe, and their changes
/// added to the job's end. A reading that fails or hangs costs the job nothing but its counters.
std::unique_ptr<Backend> with_counters(std::unique_ptr<Backend> backend, Counted counted);

}  // namespace muster
