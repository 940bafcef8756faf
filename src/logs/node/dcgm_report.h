#pragma once

#include <string>

#include "formats/doc/doc.h"
#include "logs/complaints.h"

namespace muster {

/// How many of a diagnostic's results have each status.
struct DcgmCounts {
  int passed = 0;
  int failed = 0;
  int warned = 0;
  int skipped = 0;
};

/// Judges one report of `dcgmi diag -j`, version 3 or 4, and adds to `counts` and `facts`. False if its tests
/// did not run.
bool judge_dcgm_report(const Doc& report, const std::string& host, Complaints& complaints, DcgmCounts& counts,
                       std::map<std::string, std::string>& facts);

/// Complains of the words in which dcgmi says that it could not run.
void complain_of_dcgm_error(std::string_view message, const std::string& host, Complaints& complaints);

}  // namespace muster
