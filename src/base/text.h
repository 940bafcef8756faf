#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);

/// Keeps empty pieces. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at runs of white space. The views point into `text`.
std::vector<std::string_view> split_words(std::string_view text);
std::string join(const Strings& items, std::string_view separator);

/// What `make`, a function or a member, gives for each of `items`.
template <class Made = std::string>
std::vector<Made> each_of(const auto& items, auto make) {
  std::vector<Made> made;
  made.reserve(std::size(items));
  for (const auto& item : items) made.push_back(std::invoke(make, item));
  return made;
}

/// The whole of `text` as a decimal number. Infinities and NaN are not numbers here.
std::optional<int64_t> parse_int(std::string_view text);
std::optional<double> parse_double(std::string_view text);

/// Orders runs of digits by value: node7 comes before node66.
bool natural_less(std::string_view a, std::string_view b);

/// "1 node", "2 nodes".
std::string count_of(size_t count, std::string_view noun);

/// "did you mean 'x'? " where one of `valid` is close to `given`, then the valid names.
std::string suggest(std::string_view given, const Strings& valid);

/// `text` with control characters and bytes that are not UTF-8 written as \xNN, safe for a terminal.
std::string printable(std::string_view text);

}  // namespace muster
