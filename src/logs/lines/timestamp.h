#pragma once

#include <optional>
#include <string_view>

namespace muster {

/// Seconds since 1970. A time that names no zone is read as if it were UTC.
using LogTime = double;

/// A date and time of day as a log writes it.
struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  double second = 0;
  int zone_offset_seconds = 0;

  /// Nothing if a part is out of range.
  std::optional<LogTime> to_log_time() const;
};

/// Takes exactly `count` digits off the front of `text`.
bool take_fixed_digits(std::string_view& text, size_t count, int& value);
/// Takes ".123" or ",123" off the front of `text`, if it is there.
double take_fraction(std::string_view& text);
/// Takes "Z", "+02", "+0200" or "+02:00" off the front of `text`, and gives the offset in seconds.
std::optional<int> take_zone(std::string_view& text);

/// Takes an RFC 3339 time, with any offset, off the front of `text`.
std::optional<LogTime> take_rfc3339(std::string_view& text);

}  // namespace muster
