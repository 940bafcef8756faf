#include "formats/cel/unicode.h"

#include <algorithm>

#include "base/encoding.h"

namespace muster::cel {

std::string_view Characters::operator*() const {
  return rest_.substr(0, std::max<size_t>(1, utf8_length(rest_)));
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (Characters rest(text); rest != Characters::end(); ++rest) ++count;
  return count;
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
