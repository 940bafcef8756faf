#include "base/files.h"
#include "logs/inspect/inspection.h"
#include "logs/lines/log_file.h"

namespace muster {

Inspection inspect_file(const std::string& path, const InspectOptions& options) {
  Inspector inspector(input_name(path), options);
  const bool whole = read_log_file(path, [&](std::string_view piece) {
    inspector.feed(piece);
    return true;
  });
  Inspection inspection = inspector.finish();
  if (!whole && inspection.verdict == LogVerdict::kPassed) {
    inspection.verdict = LogVerdict::kCouldNotTest;
    inspection.reason = "the compressed file is cut off";
  }
  return inspection;
}

}  // namespace muster
