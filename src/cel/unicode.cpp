#include "cel/unicode.h"

#include <algorithm>

#include "base/encoding.h"

namespace muster::cel {

std::string_view Characters::operator*() const {
  return rest_.substr(0, std::max<size_t>(1, utf8_length(rest_)));
}

char32_t code_point(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  if (character.size() == 1) return first < 0x80 ? first : 0xfffd;
  char32_t code = first & (0x7fU >> character.size());
  for (const char c : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(c) & 0x3fU);
  return code;
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (Characters rest(text); rest != Characters::end(); ++rest) ++count;
  return count;
}

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const size_t length = utf8_length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::nullopt;
}

std::string repair_utf8(std::string_view text) {
  std::string out;
  bool after_invalid = false;
  for (const std::string_view character : Characters(text)) {
    const bool invalid = utf8_length(character) == 0;
    if (!invalid) out += character;
    if (invalid && !after_invalid) append_utf8(out, 0xfffd);
    after_invalid = invalid;
  }
  return out;
}

}  // namespace muster::cel
