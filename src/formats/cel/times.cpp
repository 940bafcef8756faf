#include "formats/cel/times.h"

#include <absl/strings/str_replace.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "formats/cel/functions.h"
#include "formats/cel/print.h"

namespace muster::cel {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kFirstSecond = -62'135'596'800;  // 0001-01-01T00:00:00Z
constexpr int64_t kLastSecond = 253'402'300'799;   // 9999-12-31T23:59:59Z
/// Reading a time or a zone's name takes about as long as this many steps, and searching the disk for
/// a zone as long as the second.
constexpr uint64_t kTimeParseCost = 20;
constexpr uint64_t kUnknownZoneCost = 10'000;

absl::Time to_time(Timestamp time) {
  return absl::FromUnixSeconds(time.seconds) + absl::Nanoseconds(time.nanos);
}
absl::Time time_of(const Value& value) { return to_time(value.timestamp()); }
absl::Duration span_of(const Value& value) { return absl::Nanoseconds(value.integer()); }

Value timestamp_value(absl::Time time) {
  const int64_t seconds = absl::ToUnixSeconds(time);
  if (seconds < kFirstSecond || seconds > kLastSecond) fail("the timestamp is outside the years 1 to 9999");
  return Timestamp{seconds,
                   static_cast<int32_t>(absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds)))};
}

Value duration_value(absl::Duration span) {
  if (span < absl::Nanoseconds(INT64_MIN) || span > absl::Nanoseconds(INT64_MAX))
    fail("the duration is outside the range of about 292 years either way");
  return Value::duration(absl::ToInt64Nanoseconds(span));
}

Value read_timestamp(const Call& c) {
  // Abseil alone would also take spaces, short fields, leap seconds and "infinite-future".
  static const RE2 shape(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d))");
  c.budget.spend(kTimeParseCost);
  absl::Time time;
  if (!RE2::FullMatch(c[0].text(), shape) ||
      !absl::ParseTime(absl::RFC3339_full, c[0].text(), &time, nullptr)) {
    fail(brief(c[0]) + " is not a timestamp such as \"2024-05-31T13:00:00Z\"");
  }
  return timestamp_value(time);
}

Value read_duration(const Call& c) {
  c.budget.spend(kTimeParseCost + c[0].text().size());
  const std::string text = absl::StrReplaceAll(c[0].text(), {{"\u00b5s", "us"}, {"\u03bcs", "us"}});
  absl::Duration span;
  if (text.ends_with("inf") || !absl::ParseDuration(text, &span))
    fail(brief(c[0]) + " is not a duration such as \"1h30m\"; the units are h, m, s, ms, us and ns");
  return duration_value(absl::Trunc(span, absl::Nanoseconds(1)));
}

absl::TimeZone read_zone(const Value& name, Budget& budget) {
  static const RE2 offset(R"(([+-]?)([01]?\d|2[0-3]):([0-5]\d))");
  // Abseil would also open any path, and "localtime".
  static const RE2 iana(R"([A-Z][\w+-]{0,30}(/[\w+-]{1,30}){0,2})");
  budget.spend(kTimeParseCost);
  std::string sign;
  int hours = 0;
  int minutes = 0;
  if (RE2::FullMatch(name.text(), offset, &sign, &hours, &minutes))
    return absl::FixedTimeZone((sign == "-" ? -60 : 60) * (hours * 60 + minutes));
  absl::TimeZone zone;
  if (RE2::FullMatch(name.text(), iana) && absl::LoadTimeZone(name.text(), &zone)) return zone;
  budget.spend(kUnknownZoneCost);
  fail("unknown time zone " + brief(name) +
       "; give an offset such as \"+02:00\", or a name from the tzdata package");
}

absl::CivilSecond civil(const Call& c) {
  return absl::ToCivilSecond(time_of(c[0]), c.count == 2 ? read_zone(c[1], c.budget) : absl::UTCTimeZone());
}

Value get_full_year(const Call& c) { return static_cast<int64_t>(civil(c).year()); }
Value get_month(const Call& c) { return civil(c).month() - 1; }
Value get_date(const Call& c) { return civil(c).day(); }
Value get_day_of_month(const Call& c) { return civil(c).day() - 1; }
Value get_day_of_year(const Call& c) { return absl::GetYearDay(civil(c)) - 1; }
Value get_hours(const Call& c) { return civil(c).hour(); }
Value get_minutes(const Call& c) { return civil(c).minute(); }
Value get_seconds(const Call& c) { return civil(c).second(); }

Value get_day_of_week(const Call& c) {
  // Abseil's week starts on Monday, and CEL's on Sunday.
  return (static_cast<int>(absl::GetWeekday(civil(c))) + 1) % 7;
}

Value get_milliseconds(const Call& c) {
  if (c.count == 2) read_zone(c[1], c.budget);
  return c[0].timestamp().nanos / 1'000'000;
}

constexpr Overload kTimeFunctions[] = {
    {"timestamp", "s", read_timestamp},
    {"timestamp", "i", [](const Call& c) { return timestamp_value(absl::FromUnixSeconds(c[0].integer())); }},
    {"timestamp", "T", [](const Call& c) { return c[0]; }},
    {"duration", "s", read_duration},
    {"duration", "D", [](const Call& c) { return c[0]; }},
    {"+", "TD", [](const Call& c) { return timestamp_value(time_of(c[0]) + span_of(c[1])); }},
    {"+", "DT", [](const Call& c) { return timestamp_value(span_of(c[0]) + time_of(c[1])); }},
    {"+", "DD", [](const Call& c) { return duration_value(span_of(c[0]) + span_of(c[1])); }},
    {"-", "TT", [](const Call& c) { return duration_value(time_of(c[0]) - time_of(c[1])); }},
    {"-", "TD", [](const Call& c) { return timestamp_value(time_of(c[0]) - span_of(c[1])); }},
    {"-", "DD", [](const Call& c) { return duration_value(span_of(c[0]) - span_of(c[1])); }},
    {".getFullYear", "T", get_full_year},
    {".getFullYear", "Ts", get_full_year},
    {".getMonth", "T", get_month},
    {".getMonth", "Ts", get_month},
    {".getDate", "T", get_date},
    {".getDate", "Ts", get_date},
    {".getDayOfMonth", "T", get_day_of_month},
    {".getDayOfMonth", "Ts", get_day_of_month},
    {".getDayOfWeek", "T", get_day_of_week},
    {".getDayOfWeek", "Ts", get_day_of_week},
    {".getDayOfYear", "T", get_day_of_year},
    {".getDayOfYear", "Ts", get_day_of_year},
    {".getHours", "T", get_hours},
    {".getHours", "Ts", get_hours},
    {".getMinutes", "T", get_minutes},
    {".getMinutes", "Ts", get_minutes},
    {".getSeconds", "T", get_seconds},
    {".getSeconds", "Ts", get_seconds},
    {".getMilliseconds", "T", get_milliseconds},
    {".getMilliseconds", "Ts", get_milliseconds},
    {".getHours", "D", [](const Call& c) -> Value { return c[0].integer() / kNanosPerSecond / 3600; }},
    {".getMinutes", "D", [](const Call& c) -> Value { return c[0].integer() / kNanosPerSecond / 60; }},
    {".getSeconds", "D", [](const Call& c) -> Value { return c[0].integer() / kNanosPerSecond; }},
    // Unlike the three above, the language defines this as a part and not as the whole.
    {".getMilliseconds", "D", [](const Call& c) -> Value { return c[0].integer() / 1'000'000 % 1000; }},
};

/// ".25" for a quarter of a second, and nothing for none.
std::string decimals_of(int64_t nanos) {
  const std::string digits = fmt::format(".{:09}", nanos);
  return nanos == 0 ? "" : digits.substr(0, digits.find_last_not_of('0') + 1);
}

}  // namespace

Overloads time_overloads() { return kTimeFunctions; }

std::string print_timestamp(Timestamp time) {
  const absl::CivilSecond at = absl::ToCivilSecond(to_time(time), absl::UTCTimeZone());
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", at.year(), at.month(), at.day(), at.hour(),
                     at.minute(), at.second(), decimals_of(time.nanos));
}

std::string print_duration(int64_t nanos) {
  return fmt::format("{}{}{}s", nanos < 0 ? "-" : "", std::abs(nanos / kNanosPerSecond),
                     decimals_of(std::abs(nanos % kNanosPerSecond)));
}

}  // namespace muster::cel
