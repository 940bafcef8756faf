#pragma once

#include <string>

#include "run/report/report.h"

// The report for other tools and readers. In each form, text from logs, labels and names stays text.

namespace muster {

/// One page that loads nothing and runs no script.
std::string report_as_html(const Report& report);
std::string report_as_markdown(const Report& report);
/// A suite for each category, and a case for each node and other failed part.
std::string report_as_junit(const Report& report);
/// For a run that could not begin.
std::string obstacle_as_junit(const std::string& cause);
/// A row for each category and node or other failed part, with its worst figures.
std::string report_as_csv(const Report& report);

}  // namespace muster
