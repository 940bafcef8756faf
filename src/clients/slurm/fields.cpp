#include "clients/slurm/fields.h"

#include <algorithm>

#include "base/text.h"

namespace muster::slurm {

std::string field_value(std::string_view text) {
  return text == "(null)" || to_lower(text) == "n/a" ? "" : std::string(text);
}

int count_gpus(std::string_view resources) {
  std::string plain;
  int depth = 0;
  for (const char c : resources) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) plain += c;
    depth -= c == ')' ? 1 : 0;
  }
  int64_t count = 0;
  for (std::string_view item : split(plain, ',')) {
    if (item.starts_with("gres")) item.remove_prefix(std::min<size_t>(item.size(), 5));
    if (item.substr(0, item.find_first_of(":=")) != "gpu") continue;
    count +=
        std::clamp<int64_t>(parse_int(item.substr(item.find_last_of(":=") + 1)).value_or(1), 0, 1'000'000);
  }
  return static_cast<int>(count);
}

}  // namespace muster::slurm
