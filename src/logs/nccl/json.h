#pragma once

#include <optional>

#include "logs/lines/json_collector.h"
#include "logs/nccl/run.h"

namespace muster {

/// Reads the report that nccl-tests writes with -J; nothing if `object` is something else. One that is cut
/// off or broken gives a run with no rows. The report holds the environment, so none of its text is passed
/// on.
std::optional<NcclRun> read_nccl_json(const JsonCollector::Object& object);

}  // namespace muster
