// The built-in training profiles, and the accounting behind goodput.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const Observation seen = fuzz::check_reader(OutputFormat::kTraining, fuzz::as_text(data, size));
  for (const Figure& figure : seen.figures)
    fuzz::require(figure.value >= 0 && (figure.metric != "goodputRatio" || figure.value <= 1),
                  "figures are in range");
  return 0;
}
