#include "model/manifest/schedule.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace muster {
namespace {

struct CronField {
  const char* name;
  int least;
  int most;
  /// Of the values from `least` on.
  std::string_view words;
};

constexpr CronField kCronMinute{"minute", 0, 59, ""};
constexpr CronField kCronHour{"hour", 0, 23, ""};
constexpr CronField kCronDay{"day of the month", 1, 31, ""};
constexpr CronField kCronMonth{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"};
constexpr CronField kCronWeekday{"day of the week", 0, 7, "sun mon tue wed thu fri sat"};

int64_t cron_value(std::string_view text, const CronField& field) {
  const std::vector<std::string_view> words = split_words(field.words);
  if (const auto word = std::ranges::find(words, to_lower(text)); word != words.end())
    return field.least + (word - words.begin());
  const int64_t value = parse_int(text).value_or(-1);
  if (value >= field.least && value <= field.most) return value;
  throw InvalidInput("expected the {} from {} to {}, found '{}'", field.name, field.least, field.most, text);
}

std::bitset<60> cron_values(std::string_view text, const CronField& field) {
  std::bitset<60> values;
  for (const std::string_view item : split(text, ',')) {
    const size_t slash = item.find('/');
    const bool stepped = slash != std::string_view::npos;
    const int64_t step = stepped ? parse_int(item.substr(slash + 1)).value_or(0) : 1;
    if (step < 1) throw InvalidInput("expected a step of 1 or more for the {}, found '{}'", field.name, item);
    const std::string_view range = item.substr(0, slash);
    const size_t dash = range.find('-');
    const bool is_all = range == "*" || range == "?";
    const int64_t first = is_all ? field.least : cron_value(range.substr(0, dash), field);
    int64_t last = is_all || stepped ? field.most : first;
    if (dash != std::string_view::npos) last = cron_value(range.substr(dash + 1), field);
    // As in "sat-sun".
    if (last == 0 && first > 0 && &field == &kCronWeekday) last = field.most;
    if (last < first) throw InvalidInput("the range '{}' for the {} runs backwards", range, field.name);
    for (int64_t value = first; value <= last; ++value) {
      if ((value - first) % step == 0) values.set(value);
    }
  }
  return values;
}

std::string_view without_cron_alias(std::string_view text) {
  static const std::map<std::string_view, std::string_view> aliases = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  const auto alias = aliases.find(text);
  return alias != aliases.end() ? alias->second : text;
}

}  // namespace

Schedule::Schedule(std::string_view text) {
  const std::vector<std::string_view> fields = split_words(without_cron_alias(trim(text)));
  if (fields.size() != 5) {
    throw InvalidInput(
        "expected five fields in UTC (minute, hour, day of the month, month, day of the week), "
        "@hourly, @daily, @weekly, @monthly or @yearly, found '{}'",
        text);
  }
  minutes_ = cron_values(fields[0], kCronMinute);
  hours_ = cron_values(fields[1], kCronHour);
  days_ = cron_values(fields[2], kCronDay);
  months_ = cron_values(fields[3], kCronMonth);
  weekdays_ = cron_values(fields[4], kCronWeekday);
  if (weekdays_[7]) weekdays_.set(0);
  const auto is_restricted = [](std::string_view days) { return days[0] != '*' && days[0] != '?'; };
  either_day_ = is_restricted(fields[2]) && is_restricted(fields[4]);
  if (next_after(Time()) == Time::max()) throw InvalidInput("'{}' names a day that never comes", text);
}

bool Schedule::has_day(std::chrono::sys_days day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

Time Schedule::next_after(Time time) const {
  // 29 February falls on every day of the week within this.
  constexpr std::chrono::days kHorizon(41 * 366);
  const auto today = std::chrono::floor<std::chrono::days>(Time(since_epoch(time)));
  for (auto day = today; day < today + kHorizon; day += std::chrono::days(1)) {
    if (!has_day(day)) continue;
    for (int minute = 0; minute < 24 * 60; ++minute) {
      if (!hours_[minute / 60] || !minutes_[minute % 60]) continue;
      const Time candidate = from_epoch(day.time_since_epoch() + std::chrono::minutes(minute));
      if (candidate > time) return candidate;
    }
  }
  return Time::max();
}

}  // namespace muster
