#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace muster {

/// An enum has names when a function `names_of(Enum)` beside it returns them, in the enum's order.
/// The names are stored and printed, so a released one never changes.
template <class Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
std::optional<Enum> enum_from(std::string_view name) {
  const auto names = names_of(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <NamedEnum Enum>
Strings all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

}  // namespace muster
