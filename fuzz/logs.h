#pragma once

#include <cmath>

#include "base/error.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "fuzz.h"
#include "logs/inspect/inspection.h"
#include "logs/output_reader.h"

namespace muster::fuzz {

inline Observation read_in_chunks(OutputFormat format, std::string_view output, size_t chunk) {
  const auto reader = make_output_reader(format);
  for (size_t at = 0; at < output.size(); at += chunk) reader->feed(output.substr(at, chunk));
  return reader->finish();
}

/// No output makes a reader throw or give a figure that is not finite, and its chunks do not matter.
inline Observation check_reader(OutputFormat format, std::string_view output) {
  Observation seen = read_in_chunks(format, output, output.size());
  require(to_json(to_doc(seen)) == to_json(to_doc(read_in_chunks(format, output, 1 + output.size() % 7))),
          "chunks change nothing");
  for (const Figure& figure : seen.figures) require(std::isfinite(figure.value), "figures are finite");
  require(seen.started || !seen.complete, "what is complete has started");
  return seen;
}

/// Any log is judged or refused, a pass has no fault, and the text is safe for a terminal.
inline void check_inspection(std::string_view log, const InspectOptions& options = {}) {
  Inspector inspector("log", options);
  inspector.feed(log);
  try {
    const Inspection inspection = inspector.finish();
    const Observation& seen = inspection.observation;
    if (inspection.verdict == LogVerdict::kPassed) {
      require(seen.complete && seen.data_check != DataCheck::kFailed, "a pass is complete and right");
      for (const Complaint& complaint : seen.complaints) require(!complaint.fatal, "a pass has no fault");
    }
    require(inspection_to_text(inspection).find('\x1B') == std::string::npos, "the text is printable");
    to_json(inspection_to_doc(inspection));
  } catch (const InvalidInput&) {
    return;
  }
}

}  // namespace muster::fuzz
