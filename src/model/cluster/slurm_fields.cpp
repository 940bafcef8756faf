#include "model/cluster/slurm_fields.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace muster::slurm {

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

bool is_down(std::string_view state) {
  // POWERED_DOWN is a cloud node that a job would start.
  static const RE2 down(
      R"((?i)(?:^|\+)(?:down|fail|inval|unk|futr|future|reboot|boot|perfctrs|npc|no_?respond|not_responding)|\*)");
  return RE2::PartialMatch(state, down);
}

bool is_drained(std::string_view state) {
  static const RE2 drained("(?i)drain|drng");
  return RE2::PartialMatch(state, drained);
}

}  // namespace muster::slurm
