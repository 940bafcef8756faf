#pragma once

#include "operator/preflight/check_containers.h"
#include "operator/preflight/gpus.h"
#include "operator/webhook/review.h"

namespace muster::preflight {

struct InjectionSettings {
  ProbeImage image;
  GpuNames gpus;
  /// See check_settings.h.
  Environment defaults;
  /// A pod's own annotations can neither skip the check nor soften it.
  bool mandatory = false;
  /// Why the operator cannot look after checks in the pod's namespace. Empty if it can.
  std::string obstacle;
};

/// The webhook's mutation: adds the check to a pod that has GPUs or asks for one. A pod that cannot have it,
/// as while there is a reason to be `paused`, is admitted with a warning and kSkippedAnnotation. One that
/// must not start untested gets the check even then, or is denied. Throws InvalidInput for that, and for
/// wrong annotations unless the pod is only observed.
void inject_check(webhook::AdmissionRequest& review, const InjectionSettings& settings,
                  const ObjectLookup& lookup, const std::string& paused);

}  // namespace muster::preflight
