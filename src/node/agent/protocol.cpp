#include "node/agent/protocol.h"

#include "base/error.h"

namespace muster {

const std::string& Message::text(size_t index) const {
  static const std::string missing;
  return index < fields.size() ? fields[index] : missing;
}

int64_t Message::number(size_t index) const { return parse_int(text(index)).value_or(-1); }

void append_u32(std::string& bytes, size_t value) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

uint32_t read_u32(std::string_view bytes) {
  uint32_t value = 0;
  for (int i = 3; i >= 0; --i) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::string encode(const Message& message) {
  size_t size = 1;
  for (const std::string& field : message.fields) size += 4 + field.size();
  std::string bytes;
  append_u32(bytes, size);
  bytes += static_cast<char>(message.type);
  for (const std::string& field : message.fields) {
    append_u32(bytes, field.size());
    bytes += field;
  }
  return bytes;
}

std::optional<Message> take_message(std::string_view& bytes) {
  if (bytes.size() < 4) return std::nullopt;
  const size_t size = read_u32(bytes);
  if (size == 0 || size > kMaxMessageBytes) throw CouldNotTest("a message has an impossible length");
  if (bytes.size() - 4 < size) return std::nullopt;
  Message message{.type = static_cast<MessageType>(bytes[4])};
  for (std::string_view rest = bytes.substr(5, size - 1); !rest.empty();) {
    if (rest.size() < 4 || rest.size() - 4 < read_u32(rest)) throw CouldNotTest("a message is cut short");
    rest.remove_prefix(4 + message.fields.emplace_back(rest.substr(4, read_u32(rest))).size());
  }
  bytes.remove_prefix(4 + size);
  return message;
}

Message start_message(const std::string& job, const ProgramRequest& request) {
  Message message{MessageType::kStart, {job, std::to_string(request.words.size())}};
  message.fields.insert(message.fields.end(), request.words.begin(), request.words.end());
  for (const auto& [name, value] : request.env) message.fields.insert(message.fields.end(), {name, value});
  return message;
}

ProgramRequest read_request(const Message& start) {
  const int64_t words = start.number(1);
  const int64_t rest = std::ssize(start.fields) - 2;
  if (start.type != MessageType::kStart || words < 1 || words > rest || (rest - words) % 2 != 0)
    throw CouldNotTest("the request is malformed");
  ProgramRequest request{.words = {start.fields.begin() + 2, start.fields.begin() + 2 + words}};
  for (size_t i = 2 + words; i < start.fields.size(); i += 2)
    request.env[start.fields[i]] = start.fields[i + 1];
  return request;
}

}  // namespace muster
