#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "base/text.h"

// What muster and its agents say to each other. docs/agents.md describes it.

namespace muster {

constexpr int kProtocolVersion = 1;
constexpr size_t kMaxMessageBytes = size_t{32} << 20;

/// An agent or a guard prints this once it runs. What comes before it is a login script's chatter.
constexpr std::string_view kReadyLine = "muster-probe is ready\n";

/// Each is followed by its fields. The numbers never change; a receiver passes over those it does not know.
enum class MessageType : uint8_t {
  kHello = 1,    // from the agent: version, node, the probe's path, a preflight member's greeting
  kWelcome = 2,  // to the agent: version, milliseconds of silence after which either side gives up
  kPing = 3,     // both ways
  kStart = 4,    // to the agent: job, then a ProgramRequest
  kStop = 5,     // to the agent: job
  kOutput = 6,   // from the agent: job, text
  kRelay = 7,    // both ways: job, the other node's rank, payload
  kEnded = 8,    // from the agent: job, exit code, signal
  kRefused = 9,  // from the agent: job, cause
  kGoodbye = 10  // to the agent: cause, if it is being turned away; a preflight's verdict
};

struct Message {
  MessageType type = MessageType::kPing;
  Strings fields;

  /// Empty, or -1, for a field that is missing.
  const std::string& text(size_t index) const;
  int64_t number(size_t index) const;
};

/// Little-endian, as all lengths here are.
void append_u32(std::string& bytes, size_t value);
uint32_t read_u32(std::string_view bytes);

std::string encode(const Message& message);
/// Takes the first message off `bytes`, if it is all there. Throws CouldNotTest on bytes that are none.
std::optional<Message> take_message(std::string_view& bytes);

struct ProgramRequest {
  Strings words;
  Environment env;
};
Message start_message(const std::string& job, const ProgramRequest& request);
/// Throws CouldNotTest if the message is malformed.
ProgramRequest read_request(const Message& start);

}  // namespace muster
