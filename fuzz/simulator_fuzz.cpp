// A description of a simulated cluster is read or refused.

#include "backends/sim/description.h"
#include "base/error.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  try {
    sim::read_description("kind: SimulatedCluster\n" + std::string(fuzz::as_text(data, size)), "input");
  } catch (const InvalidInput&) {
    return 0;
  }
  return 0;
}
