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

}  // namespace muster::cel
