#pragma once

#include <vector>

#include "formats/doc/doc.h"
#include "clients/kube/metrics.h"

namespace muster::crd {

/// What the status of a Certification or WorkloadRun says, for Prometheus.
void add_run_gauges(const Doc& run, std::vector<kube::Gauge>& gauges);

}  // namespace muster::crd
