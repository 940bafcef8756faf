#pragma once

#include <optional>
#include <string_view>

#include "logs/lines/timestamp.h"

namespace muster {

/// Reads the whole of `text` by a Go time layout, such as "2006-01-02 15:04:05.999999". As in Go, seconds may
/// have a fraction that the layout does not show. A zone's abbreviation counts as UTC.
std::optional<LogTime> parse_time(std::string_view layout, std::string_view text);

}  // namespace muster
