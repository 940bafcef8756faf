#pragma once

#include "clients/kube/object.h"

namespace muster::crd {

/// Whether the status of a Certification, WorkloadRun, Workflow or Job is its last.
inline bool has_ended(const Doc& resource) {
  return kube::is_true(resource, "Succeeded") || kube::is_true(resource, "Failed");
}

/// Such a Certification runs nothing itself, and creates others.
inline bool is_scheduled(const Doc& resource) { return !resource["spec"]["schedule"].is_null(); }

}  // namespace muster::crd
