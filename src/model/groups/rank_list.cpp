
#include "base/error.h"
#include "model/groups/group_tree.h"

namespace muster {
namespace {

int rank_number(std::string_view text, std::string_view piece) {
  const auto value = parse_int(trim(text));
  if (!value || *value < 0)
    throw InvalidInput("'{}' is no list of ranks such as 0-7,16,24-30:2", printable(piece));
  if (*value >= kMaxWorldSize)
    throw InvalidInput("rank {} is beyond the limit of {} ranks", *value, kMaxWorldSize);
  return static_cast<int>(*value);
}

}  // namespace

std::string format_ranks(const Ranks& ranks) {
  std::string text;
  for (size_t first = 0; first < ranks.size();) {
    const int step = first + 1 < ranks.size() ? ranks[first + 1] - ranks[first] : 0;
    size_t last = first;
    while (step > 0 && last + 1 < ranks.size() && ranks[last + 1] - ranks[last] == step) ++last;
    if (step > 1 && last - first < 2) last = first;
    if (!text.empty()) text += ',';
    text += std::to_string(ranks[first]);
    if (last > first) text.append("-").append(std::to_string(ranks[last]));
    if (last > first && step > 1) text.append(":").append(std::to_string(step));
    first = last + 1;
  }
  return text;
}

Ranks parse_ranks(std::string_view text) {
  Ranks ranks;
  if (trim(text).empty()) return ranks;
  for (const std::string_view piece : split(text, ',')) {
    const size_t colon = piece.find(':');
    const std::string_view range = piece.substr(0, colon);
    const size_t dash = range.find('-');
    const int first = rank_number(range.substr(0, dash), piece);
    const int last = dash == std::string_view::npos ? first : rank_number(range.substr(dash + 1), piece);
    const int step = colon == std::string_view::npos ? 1 : rank_number(piece.substr(colon + 1), piece);
    if (last < first || step == 0)
      throw InvalidInput("the range of ranks '{}' does not count upward", printable(piece));
    for (int rank = first; rank <= last; rank += step) ranks.push_back(rank);
    if (ranks.size() > kMaxWorldSize) throw InvalidInput("a list holds more than {} ranks", kMaxWorldSize);
  }
  return ranks;
}

}  // namespace muster
