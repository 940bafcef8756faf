#include "base/encoding.h"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>

namespace muster {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

using Utf8 = rapidjson::UTF8<>;
using Bytes = rapidjson::MemoryStream;
/// It takes its encoding from the byte order mark.
using MarkedText = rapidjson::AutoUTFInputStream<unsigned, Bytes>;

/// A string as RapidJSON's output stream.
struct Appender {
  using Ch = char;
  void Put(char byte) { text += byte; }  // NOLINT(readability-identifier-naming)
  std::string& text;
};

}  // namespace

size_t utf8_length(std::string_view text) {
  Bytes bytes(text.data(), text.size());
  unsigned code = 0;
  return Utf8::Decode(bytes, &code) ? bytes.Tell() : 0;
}

char32_t code_point(std::string_view character) {
  Bytes bytes(character.data(), character.size());
  unsigned code = 0;
  return Utf8::Decode(bytes, &code) ? code : kReplacement;
}

void append_utf8(std::string& text, char32_t code) {
  Appender end{text};
  Utf8::Encode(end, code);
}

std::string repair_utf8(std::string_view text) {
  std::string repaired;
  while (const std::optional<size_t> invalid = find_invalid_utf8(text)) {
    if (*invalid > 0 || repaired.empty())
      append_utf8(repaired.append(text.substr(0, *invalid)), kReplacement);
    text.remove_prefix(*invalid + 1);
  }
  return repaired.append(text);
}

void shorten(std::string& text, size_t limit) {
  if (text.size() <= limit) return;
  while (limit > 0 && (text[limit] & 0xC0) == 0x80) --limit;
  text.resize(limit);
  text += "...";
}

bool is_wide_text(std::string_view start) {
  Bytes bytes(start.data(), start.size());
  return MarkedText(bytes).GetType() != rapidjson::kUTF8;
}

std::string decode_text(std::string bytes) {
  Bytes raw(bytes.data(), bytes.size());
  MarkedText marked(raw);
  // Logs hold bytes that are not UTF-8, and those must not cost the rest of a line.
  if (marked.GetType() == rapidjson::kUTF8) return std::move(bytes.erase(0, marked.HasBOM() ? 3 : 0));
  std::string text;
  Appender end{text};
  while (marked.Tell() < bytes.size() || marked.Peek() != 0)
    rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, Utf8>::Transcode(marked, end);
  return text;
}

std::string normalize_text(std::string bytes) {
  bytes = decode_text(std::move(bytes));
  size_t kept = bytes.find('\r');
  if (kept == std::string::npos) return bytes;
  for (size_t at = kept; at < bytes.size(); ++at) {
    if (bytes[at] == '\r' && at + 1 < bytes.size() && bytes[at + 1] == '\n') continue;
    bytes[kept++] = bytes[at] == '\r' ? '\n' : bytes[at];
  }
  bytes.resize(kept);
  return bytes;
}

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    // Most text is ASCII, which shows in eight bytes at once.
    if (uint64_t bytes = 0; text.size() - at >= sizeof bytes) {
      std::memcpy(&bytes, text.data() + at, sizeof bytes);
      if ((bytes & 0x8080808080808080) == 0) {
        at += sizeof bytes;
        continue;
      }
    }
    const size_t length = static_cast<unsigned char>(text[at]) < 0x80 ? 1 : utf8_length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::nullopt;
}

std::string escape_url(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~' ||
        kept.find(c) != std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

}  // namespace muster
