// The line layer, nccl-tests' table and the probe's records.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  fuzz::check_reader(OutputFormat::kProbe, fuzz::as_text(data, size));
  return 0;
}
