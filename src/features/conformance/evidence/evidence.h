#pragma once

#include <map>
#include <string>

#include "features/conformance/record.h"

// A record in each of its forms. Whatever the cluster said stays text in all of them.

namespace muster::conformance {

/// muster's own: `result`, `findings`, `warnings`, and each phase with its members and artifacts.
Doc as_json(const CheckRecord& record);
/// The page for the CNCF AI conformance requirement gang_scheduling.
std::string as_markdown(const CheckRecord& record);
/// As `go test -v` writes it, like the upstream conformance suite.
std::string as_e2e_log(const CheckRecord& record);
Doc as_ctrf(const CheckRecord& record);
std::string as_junit(const CheckRecord& record);

/// All of them by name: gang-scheduling.md, e2e.log, ctrf.json, junit.xml and result.json.
std::map<std::string, std::string> evidence_files(const CheckRecord& record);

/// PASS, FAIL, COULD NOT TEST or NOT RUN.
std::string_view verdict_word(const std::optional<Outcome>& outcome);
/// Its members and artifacts as plain lines.
Strings evidence_lines(const Phase& phase);

}  // namespace muster::conformance
