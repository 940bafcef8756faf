#include "run/plan/preflight/checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace muster {

std::vector<Strings> ring_pairs(const Strings& nodes) {
  std::vector<Strings> pairs;
  for (size_t i = 0; i + 1 < nodes.size(); ++i) pairs.push_back({nodes[i], nodes[i + 1]});
  if (nodes.size() > 2) pairs.push_back({nodes.front(), nodes.back()});
  return pairs;
}

std::string brief_groups(const Strings& groups) {
  constexpr size_t kMostParts = 6;
  Strings sorted = groups;
  std::ranges::sort(sorted, natural_less);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  Strings parts;
  size_t first = 0;
  for (size_t last = 0; first < sorted.size() && parts.size() < kMostParts; first = ++last) {
    const size_t cut = sorted[first].find('/') + 1;
    const std::string kind = sorted[first].substr(0, cut);
    const int64_t start = parse_int(sorted[first].substr(cut)).value_or(-1);
    int64_t end = start;
    for (; start >= 0 && last + 1 < sorted.size() && sorted[last + 1] == kind + std::to_string(end + 1);
         ++last)
      ++end;
    parts.push_back(end == start ? sorted[first] : fmt::format("{}-{}", sorted[first], end));
  }
  return join(parts, ", ") +
         (first < sorted.size() ? fmt::format(" and {} more", sorted.size() - first) : "");
}

}  // namespace muster
