#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

/// Seconds since 1970. A time that names no zone is read as if it were UTC.
using LogTime = double;

/// Takes an RFC 3339 time, with any offset, off the front of `text`.
std::optional<LogTime> take_rfc3339(std::string_view& text);

/// Reads the whole of `text` by a Go time layout, such as "2006-01-02 15:04:05.999999". As in Go, seconds may
/// have a fraction that the layout does not show. A zone's abbreviation counts as UTC.
std::optional<LogTime> parse_time(std::string_view layout, std::string_view text);

}  // namespace muster
