// Every reader at once, nccl-tests' JSON, the verdict and its report.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  fuzz::check_inspection(fuzz::as_text(data, size));
  return 0;
}
