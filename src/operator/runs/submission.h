#pragma once

#include "model/manifest/certification.h"

namespace muster::runs {

/// The Certification or WorkloadRun resource that asks for the same as a file and the flags laid over it. Its
/// apiVersion and metadata are the file's, if there was one. Throws InvalidInput for a flag that the kind has
/// no field for.
Doc resource_for(const Certification& certification);

}  // namespace muster::runs
