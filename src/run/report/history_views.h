#pragma once

#include <string>
#include <vector>

#include "formats/doc/doc.h"
#include "run/history/trends.h"

// What `muster history` and `muster compare` show. The text of each is made from its JSON.

namespace muster::history {

/// A row of the list of runs.
Doc run_as_json(const RunRecord& record);
/// What the run says of one part, for each category that tested it.
std::vector<Doc> part_as_json(const RunRecord& record, const std::string& name);

/// `runs` are of one of the two kinds above, oldest first. With a `name`, the rest is only about that part.
Doc history_as_json(std::vector<Doc> runs, const Trends& trends, double tolerance, const std::string& name);
std::string history_as_text(const Doc& history, bool colour);

Doc comparison_as_json(const RunRecord& before, const RunRecord& after, const Comparison& comparison);
std::string comparison_as_text(const Doc& comparison, bool colour);

}  // namespace muster::history
