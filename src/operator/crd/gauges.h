#pragma once

#include <vector>

#include "clients/kube/metrics.h"
#include "formats/doc/doc.h"

namespace muster::crd {

/// What the status of a Certification or WorkloadRun says, for Prometheus.
void add_run_gauges(const Doc& run, std::vector<kube::Gauge>& gauges);

}  // namespace muster::crd
