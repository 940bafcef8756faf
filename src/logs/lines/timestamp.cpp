#include "logs/lines/timestamp.h"

#include <chrono>

#include "logs/lines/scan.h"

namespace muster {

std::optional<LogTime> CivilTime::to_log_time() const {
  if (month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second >= 61) return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return days * 86400 + hour * 3600 + minute * 60 - zone_offset_seconds + second;
}

bool take_fixed_digits(std::string_view& text, size_t count, int& value) {
  if (text.size() < count) return false;
  int read = 0;
  for (const char c : text.substr(0, count)) {
    if (!scan::is_digit(c)) return false;
    read = read * 10 + (c - '0');
  }
  text.remove_prefix(count);
  value = read;
  return true;
}

double take_fraction(std::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !scan::is_digit(text[1])) return 0;
  text.remove_prefix(1);
  int numerator = 0;
  int denominator = 1;
  for (const char c : scan::take_digits(text).substr(0, 9)) {
    numerator = numerator * 10 + (c - '0');
    denominator *= 10;
  }
  return static_cast<double>(numerator) / denominator;
}

std::optional<int> take_zone(std::string_view& text) {
  if (scan::take(text, "Z") || scan::take(text, "z")) return 0;
  std::string_view rest = text;
  const bool west = scan::take(rest, "-");
  int hours = 0;
  int minutes = 0;
  if (!(west || scan::take(rest, "+")) || !take_fixed_digits(rest, 2, hours)) return {};
  text = rest;
  scan::take(rest, ":");
  if (take_fixed_digits(rest, 2, minutes)) text = rest;
  return (west ? -60 : 60) * (hours * 60 + minutes);
}

std::optional<LogTime> take_rfc3339(std::string_view& text) {
  using scan::take;
  std::string_view rest = text;
  CivilTime time;
  int second = 0;
  if (!(take_fixed_digits(rest, 4, time.year) && take(rest, "-") && take_fixed_digits(rest, 2, time.month) &&
        take(rest, "-") && take_fixed_digits(rest, 2, time.day) && (take(rest, "T") || take(rest, "t")) &&
        take_fixed_digits(rest, 2, time.hour) && take(rest, ":") && take_fixed_digits(rest, 2, time.minute) &&
        take(rest, ":") && take_fixed_digits(rest, 2, second))) {
    return {};
  }
  time.second = second + take_fraction(rest);
  const auto zone = take_zone(rest);
  if (!zone) return {};
  time.zone_offset_seconds = *zone;
  const auto result = time.to_log_time();
  if (result) text = rest;
  return result;
}

}  // namespace muster
