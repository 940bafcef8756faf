#pragma once

#include <span>
#include <vector>

#include "diagnosis/collectives/samples.h"
#include "run/plan/diagnosis/settings.h"
#include "run/plan/job.h"

namespace muster::diagnosis {

/// Whether a job's own output convicts its culprits, with no need of inference.
bool convicts_by_itself(const Job& job);
/// Whether it says something about the parts that it ran through.
bool is_evidence(const Job& job);

/// One of `jobs`, whose place there becomes the sample's source.
Sample read_sample(std::span<const Job> jobs, const Job& job, const Layout& layout, const Settings& settings,
                   bool all_to_all);
/// All those of one cohort that are evidence.
std::vector<Sample> read_samples(std::span<const Job> jobs, size_t cohort, const Layout& layout,
                                 const Settings& settings);

}  // namespace muster::diagnosis
