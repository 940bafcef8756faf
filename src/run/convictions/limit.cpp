#include "run/convictions/limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace muster {

size_t share_of(size_t nodes, double percent) {
  if (percent <= 0) return 0;
  return std::max<size_t>(1, static_cast<size_t>(static_cast<double>(nodes) * percent / 100));
}

double parse_percent(std::string_view text, std::string_view flag) {
  const double percent =
      parse_double(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))).value_or(-1);
  if (percent >= 0 && percent <= 100) return percent;
  throw InvalidInput(fmt::format("{}: expected a share from 0% to 100%, found '{}'", flag, text));
}

}  // namespace muster
