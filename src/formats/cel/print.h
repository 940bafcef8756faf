#pragma once

#include <string>
#include <string_view>

#include "formats/cel/value.h"

namespace muster::cel {

/// The value as the `%s` of `format` gives it: strings without quotes, doubles without an exponent.
std::string print(const Value& value);
/// The value as CEL source that evaluates to it, safe for a terminal.
std::string to_source(const Value& value);
/// For messages: like to_source, but cut short, and only the type of a container.
std::string brief(const Value& value);

/// The fewest digits that read back the same, or "NaN", "Infinity" or "-Infinity".
std::string print_double(double number);
/// `strings.quote`.
std::string quote(std::string_view text);

}  // namespace muster::cel
