#pragma once

#include <string>

#include "formats/doc/doc.h"
#include "run/report/report.h"

namespace muster {

/// The report as docs/reports.md describes it. Keys are only ever added.
Doc report_as_json(const Report& report);

/// The same leading keys, for a run that could not begin.
Doc obstacle_as_json(const std::string& cause);

}  // namespace muster
