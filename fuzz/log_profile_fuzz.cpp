// A LogProfile, then after a NUL a log to read by it. The two also serve as a time layout and a time.

#include "formats/doc/parse.h"
#include "logs.h"
#include "logs/lines/timestamp.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string_view input = fuzz::as_text(data, size);
  const std::string_view manifest = input.substr(0, input.find('\0'));
  const std::string_view log = input.substr(std::min(manifest.size() + 1, size));
  parse_time(manifest, log);
  try {
    for (const Doc& doc : parse_yaml(manifest, "input"))
      fuzz::check_inspection(log, {load_log_profile(doc, "input")});
  } catch (const InvalidInput&) {
    return 0;
  }
  return 0;
}
