#pragma once

#include <string>

#include "run/engine/backend.h"
#include "run/engine/run.h"

namespace muster {

/// What a run would launch, job by job, without its secrets. `run` has been through plan_ahead.
Doc plan_as_json(const Run& run, const Backend& backend);
std::string plan_as_text(const Doc& plan, bool colour);

}  // namespace muster
