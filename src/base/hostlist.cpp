#include "base/hostlist.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace muster {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kMaxDigits = 18;

struct NumberRange {
  int64_t first = 0;
  int64_t last = 0;
  size_t width = 0;
};

/// Literal text, then at most one pair of brackets.
struct NamePiece {
  std::string_view text;
  std::vector<NumberRange> ranges;
};

[[noreturn]] void refuse_hostlist(std::string_view list, std::string_view cause) {
  throw InvalidInput("bad host list '{}': {}", list.substr(0, 200), cause);
}

NumberRange parse_range(std::string_view text, std::string_view list) {
  const std::vector<std::string_view> ends = split(text, '-');
  const auto is_number = [](std::string_view end) {
    return !end.empty() && end.size() <= kMaxDigits &&
           end.find_first_not_of(kDigits) == std::string_view::npos;
  };
  if (ends.size() > 2 || !std::ranges::all_of(ends, is_number))
    refuse_hostlist(list, fmt::format("'{}' is neither a number nor a range such as 1-8", text));
  const NumberRange range{*parse_int(ends.front()), *parse_int(ends.back()), ends.front().size()};
  if (range.last < range.first) refuse_hostlist(list, fmt::format("the range {} runs backwards", text));
  return range;
}

/// Takes one name's pattern, and the separator after it, off `rest`.
std::vector<NamePiece> take_pattern(std::string_view& rest, std::string_view list) {
  std::vector<NamePiece> pieces;
  while (true) {
    const size_t stop = std::min(rest.find_first_of("[], \t\n"), rest.size());
    pieces.push_back({.text = rest.substr(0, stop)});
    const char mark = stop < rest.size() ? rest[stop] : ',';
    rest.remove_prefix(std::min(stop + 1, rest.size()));
    if (mark == ']') refuse_hostlist(list, "']' has no '['");
    if (mark != '[') return pieces;
    const size_t close = rest.find(']');
    if (close == std::string_view::npos) refuse_hostlist(list, "'[' has no ']'");
    for (const std::string_view range : split(rest.substr(0, close), ','))
      pieces.back().ranges.push_back(parse_range(trim(range), list));
    rest.remove_prefix(close + 1);
  }
}

double name_count(const std::vector<NamePiece>& pattern) {
  double count = 1;
  for (const NamePiece& piece : pattern) {
    double numbers = piece.ranges.empty() ? 1 : 0;
    for (const NumberRange& range : piece.ranges)
      numbers += static_cast<double>(range.last - range.first + 1);
    count *= numbers;
  }
  return count;
}

Strings expand_pattern(const std::vector<NamePiece>& pattern) {
  Strings names = {""};
  for (const NamePiece& piece : pattern) {
    Strings longer;
    for (const std::string& start : names) {
      if (piece.ranges.empty()) longer.push_back(start + std::string(piece.text));
      for (const NumberRange& range : piece.ranges) {
        for (int64_t number = range.first; number <= range.last; ++number)
          longer.push_back(fmt::format("{}{}{:0{}}", start, piece.text, number, range.width));
      }
    }
    names = std::move(longer);
  }
  return names;
}

struct NumberedName {
  std::string_view prefix;
  std::string_view digits;
};

NumberedName split_number(std::string_view name) {
  const size_t start = name.find_last_not_of(kDigits) + 1;
  if (name.size() - start > kMaxDigits) return {name, {}};
  return {name.substr(0, start), name.substr(start)};
}

}  // namespace

Strings expand_hostlist(std::string_view list) {
  constexpr size_t kLongestPattern = 253;
  std::vector<std::vector<NamePiece>> patterns;
  double count = 0;
  for (std::string_view rest = list; !rest.empty();) {
    std::vector<NamePiece> pattern = take_pattern(rest, list);
    size_t length = 0;
    for (const NamePiece& piece : pattern) length += piece.text.size() + (piece.ranges.empty() ? 0 : 1);
    if (length == 0) continue;
    if (length > kLongestPattern) refuse_hostlist(list, "a name is longer than 253 characters");
    count += name_count(pattern);
    if (count > kMaxHostlistNames)
      refuse_hostlist(list, fmt::format("more than {} names", kMaxHostlistNames));
    patterns.push_back(std::move(pattern));
  }
  Strings names;
  for (const auto& pattern : patterns) {
    for (std::string& name : expand_pattern(pattern)) names.push_back(std::move(name));
  }
  return names;
}

std::string compress_hostlist(Strings names) {
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  Strings parts;
  for (size_t at = 0; at < names.size();) {
    const size_t start = at;
    const std::string_view prefix = split_number(names[at]).prefix;
    const auto digits_at = [&](size_t i) {
      const NumberedName name = i < names.size() ? split_number(names[i]) : NumberedName{};
      return name.prefix == prefix ? name.digits : std::string_view();
    };
    Strings ranges;
    while (!digits_at(at).empty()) {
      const std::string_view first = digits_at(at);
      const size_t range_start = at;
      int64_t number = *parse_int(first);
      while (digits_at(++at) == fmt::format("{:0{}}", ++number, first.size())) {
      }
      ranges.push_back(at - range_start == 1 ? std::string(first)
                                             : fmt::format("{}-{}", first, digits_at(at - 1)));
    }
    at = std::max(at, start + 1);
    parts.push_back(at - start == 1 ? names[start] : fmt::format("{}[{}]", prefix, join(ranges, ",")));
  }
  return join(parts, ",");
}

std::string brief_hostlist(const Strings& nodes) {
  constexpr size_t kLongest = 200;
  std::string list = compress_hostlist(nodes);
  return list.size() <= kLongest ? list
                                 : fmt::format("{}... ({} in all)", list.substr(0, list.rfind(',', kLongest)),
                                               count_of(std::set(nodes.begin(), nodes.end()).size(), "node"));
}

}  // namespace muster
