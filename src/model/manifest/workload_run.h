#pragma once

#include <vector>

#include "model/manifest/certification.h"

namespace muster {

/// The name under which a WorkloadRun's workload stands among the categories.
inline constexpr const char* kWorkloadRunCategory = "workload/run";

const Schema& workload_run_schema();

/// A WorkloadRun as a Certification with one category of its own, so that both are planned and run alike.
/// `siblings` are the other manifests of its file, which may hold its ConfigMap and LogProfiles.
/// Throws InvalidInput naming `source` and the line.
Certification read_workload_run(const Doc& manifest, const std::vector<Doc>& siblings,
                                std::string_view source);

}  // namespace muster
