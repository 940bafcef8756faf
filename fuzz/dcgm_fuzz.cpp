// JSON objects among other text, and DCGM's reports.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  fuzz::check_reader(OutputFormat::kDcgm, fuzz::as_text(data, size));
  return 0;
}
