// Kernel messages, and the host check's own lines.

#include "logs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string input(fuzz::as_text(data, size));
  fuzz::check_reader(OutputFormat::kHost, "# muster-host begin\n# muster-host section kernel\n" + input);
  return 0;
}
