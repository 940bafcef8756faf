// The parts between the bytes FF FE FD are the Flight Recorder dumps of ranks 0, 1 and so on, or else logs.

#include "features/explain/files.h"
#include "features/explain/forms.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  explain::Evidence evidence;
  explain::DumpReader reader;
  int rank = 0;
  for (const auto part : fuzz::as_text(data, size) | std::views::split(std::string_view("\xff\xfe\xfd"))) {
    const std::string_view bytes(part.begin(), part.end());
    try {
      if (auto dump = reader.read(bytes)) evidence.dumps[rank++] = std::move(*dump);
    } catch (const InvalidInput&) {
      explain::read_log(
          "input", {}, [&](const auto& take) { take(bytes); }, evidence);
    }
  }
  evidence.job = "1";
  const explain::Explanation explanation = explain::explain_job(evidence);
  fuzz::require(explanation.cause != explain::Cause::kHardware || !explanation.lines.empty(),
                "hardware has evidence");
  fuzz::require(!contains(explain::explanation_in("text", explanation, false), "\x1b"),
                "a log's text stays text");
  return 0;
}
