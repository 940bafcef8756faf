// nvidia-smi's XML, text and CSV.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string input(fuzz::as_text(data, size));
  fuzz::check_reader(OutputFormat::kHost, "# muster-host begin\n# muster-host section nvidia-smi\n" + input);
  return 0;
}
