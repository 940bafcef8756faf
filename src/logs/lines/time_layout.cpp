#include "logs/lines/time_layout.h"

#include <array>

#include "base/text.h"
#include "logs/lines/scan.h"

namespace muster {
namespace {

bool take_short_number(std::string_view& text, int& value) {
  return take_fixed_digits(text, 2, value) || take_fixed_digits(text, 1, value);
}

bool take_month_name(std::string_view& text, int& month) {
  constexpr std::string_view kMonths = "jan feb mar apr may jun jul aug sep oct nov dec";
  const std::string_view name = scan::take_while(text, scan::is_letter);
  const size_t at = name.size() < 3 ? scan::kNowhere : kMonths.find(to_lower(name.substr(0, 3)));
  month = static_cast<int>(at / 4) + 1;
  return at != scan::kNowhere;
}

struct LayoutReader {
  std::string_view layout;
  std::string_view text;
  // A leap year, so that a layout with no year reads 29 February.
  CivilTime time{.year = 2000};
  int day_of_year = 0;
  std::optional<bool> afternoon;

  bool wants(std::string_view element) { return scan::take(layout, element); }

  bool read_seconds(bool padded) {
    int seconds = 0;
    if (!(padded ? take_fixed_digits(text, 2, seconds) : take_short_number(text, seconds))) return false;
    time.second = seconds + take_fraction(text);
    std::string_view rest = layout;
    if ((scan::take(rest, ".") || scan::take(rest, ",")) && !rest.empty() &&
        (rest[0] == '0' || rest[0] == '9')) {
      scan::take_while(rest, [digit = rest[0]](char c) { return c == digit; });
      if (rest.empty() || !scan::is_digit(rest[0])) layout = rest;
    }
    return true;
  }

  bool read_zone() {
    const auto offset = take_zone(text);
    time.zone_offset_seconds = offset.value_or(0);
    return offset.has_value();
  }

  // Longer elements come before those that they start with.
  bool read_element() {
    if (wants("January") || wants("Jan")) return take_month_name(text, time.month);
    if (wants("Monday") || wants("Mon") || wants("MST"))
      return !scan::take_while(text, scan::is_letter).empty();
    if (wants("2006")) return take_fixed_digits(text, 4, time.year);
    if (wants("002")) return take_fixed_digits(text, 3, day_of_year);
    if (wants("01")) return take_fixed_digits(text, 2, time.month);
    if (wants("02")) return take_fixed_digits(text, 2, time.day);
    if (wants("03")) return take_fixed_digits(text, 2, time.hour);
    if (wants("04")) return take_fixed_digits(text, 2, time.minute);
    if (wants("05")) return read_seconds(true);
    if (wants("06")) {
      const bool read = take_fixed_digits(text, 2, time.year);
      time.year += time.year >= 69 ? 1900 : 2000;
      return read;
    }
    if (wants("15") || wants("3")) return take_short_number(text, time.hour);
    if (wants("1")) return take_short_number(text, time.month);
    if ((!layout.starts_with("_2006") && wants("_2")) || wants("2")) {
      scan::take_blanks(text);
      return take_short_number(text, time.day);
    }
    if (wants("4")) return take_short_number(text, time.minute);
    if (wants("5")) return read_seconds(false);
    if (wants("PM") || wants("pm")) {
      const std::string half = to_lower(scan::take_while(text, scan::is_letter));
      afternoon = half == "pm";
      return half == "am" || half == "pm";
    }
    for (const std::string_view zone : {"Z07:00", "-07:00", "Z0700", "-0700", "Z07", "-07"}) {
      if (wants(zone)) return read_zone();
    }
    // Go takes a bare Z as a letter. Those who write it mean RFC 3339, on hosts in any zone.
    if (layout == "Z" && wants("Z")) return read_zone();
    if (scan::take_blanks(layout)) return scan::take_blanks(text);
    const std::string_view literal = layout.substr(0, 1);
    return wants(literal) && scan::take(text, literal);
  }
};

}  // namespace

std::optional<LogTime> parse_time(std::string_view layout, std::string_view text) {
  LayoutReader reader{layout, text};
  while (!reader.layout.empty()) {
    if (!reader.read_element()) return {};
  }
  if (!reader.text.empty()) return {};
  CivilTime& time = reader.time;
  if (reader.afternoon) time.hour = time.hour % 12 + (*reader.afternoon ? 12 : 0);
  const auto result = time.to_log_time();
  if (result && reader.day_of_year > 0 && time.month == 1 && time.day == 1)
    return *result + (reader.day_of_year - 1) * 86400.0;
  return result;
}

}  // namespace muster
