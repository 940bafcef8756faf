#pragma once

#include <string>

#include "run/report/report.h"

namespace muster {

/// The verdict, the failed nodes and what to do next; then the details. Long lists are cut, and say so.
std::string report_as_text(const Report& report, bool colour);

}  // namespace muster
