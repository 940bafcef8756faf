// Any bytes give messages or a refusal, and a message is written again as the bytes that it came from.

#include "base/error.h"
#include "fuzz.h"
#include "node/agent/protocol.h"
#include "node/agent/rules.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  std::string_view rest = fuzz::as_text(data, size);
  try {
    for (std::string_view before = rest; const auto message = take_message(rest); before = rest) {
      fuzz::require(encode(*message) == before.substr(0, before.size() - rest.size()),
                    "a message reads back");
      if (message->type == MessageType::kStart) agent_objection(read_request(*message));
    }
  } catch (const CouldNotTest&) {
  }
  return 0;
}
