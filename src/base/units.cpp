#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/error.h"
#include "base/text.h"

namespace muster {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t milliseconds;
};
constexpr std::array<TimeUnit, 5> kTimeUnits = {
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

/// The system clock less the monotonic one.
std::chrono::nanoseconds clock_gap() {
  using std::chrono::steady_clock;
  // A process that is suspended between the two readings would see a gap that is not there.
  constexpr std::chrono::milliseconds kLongestReading(100);
  while (true) {
    const auto before = steady_clock::now();
    const auto system = std::chrono::system_clock::now();
    if (steady_clock::now() - before < kLongestReading)
      return system.time_since_epoch() - before.time_since_epoch();
  }
}

std::chrono::nanoseconds first_clock_gap() {
  static const std::chrono::nanoseconds gap = clock_gap();
  return gap;
}

/// How far the system clock has been set since the start. In whole seconds, so that it is the same each time.
Duration clock_step_for(Time time) {
  if (time == Time() || time == Time::max()) return Duration::zero();
  const std::chrono::nanoseconds first = first_clock_gap();
  return std::chrono::round<std::chrono::seconds>(clock_gap() - first);
}

}  // namespace

Time current_time() {
  const std::chrono::nanoseconds gap = first_clock_gap();
  return Time(
      std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch() + gap));
}

Duration since_epoch(Time time) { return time.time_since_epoch() + clock_step_for(time); }

Time from_epoch(Duration duration) { return Time(duration - clock_step_for(Time(duration))); }

Duration parse_duration(std::string_view text) {
  constexpr double kTenYears = 3650.0 * 86'400'000;
  std::string_view rest = trim(text);
  double total = 0;
  do {
    const auto number = parse_double(take_while(rest, "0123456789."));
    const std::string_view name = take_while(rest, "dhms");
    const auto* unit = std::ranges::find(kTimeUnits, name, &TimeUnit::name);
    if (!number || unit == kTimeUnits.end())
      throw InvalidInput("'{}' is not a duration; write it like 90s, 15m or 1h30m", text);
    total += *number * static_cast<double>(unit->milliseconds);
  } while (!rest.empty());
  if (total > kTenYears) throw InvalidInput("'{}' is longer than ten years", text);
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  int64_t rest = duration.count();
  std::string text;
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.name == "d" || rest < unit.milliseconds) continue;
    text += fmt::format("{}{}", rest / unit.milliseconds, unit.name);
    rest %= unit.milliseconds;
  }
  return text.empty() ? "0s" : text;
}

std::string format_time(Time time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(since_epoch(time)).count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

uint64_t parse_bytes(std::string_view text) {
  std::string_view rest = trim(text);
  const auto number = parse_double(take_while(rest, "0123456789."));
  std::string unit = to_lower(trim(rest));
  if (unit.ends_with('b')) unit.pop_back();
  if (unit.size() == 2 && unit[1] == 'i') unit.pop_back();
  const size_t power = unit.size() == 1 ? std::string_view("kmgt").find(unit[0]) + 1 : 0;
  if (!number || (!unit.empty() && power == 0))
    throw InvalidInput("'{}' is not a size; write it like 65536, 4M or 16G", text);
  const double bytes = std::ldexp(*number, static_cast<int>(10 * power));
  if (bytes > 0x1p50) throw InvalidInput("'{}' is larger than 1024T", text);
  return static_cast<uint64_t>(bytes);
}

std::string format_bytes(uint64_t bytes) {
  std::string_view unit;
  for (const std::string_view larger : {"K", "M", "G"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

std::string format_figure(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int decimals = std::clamp(3 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 9);
  return fmt::format("{:.{}f}", value, decimals);
}

std::optional<double> parse_quantity(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 15> kQuantitySuffixes = {{{"Ki", 0x1p10},
                                                                                             {"Mi", 0x1p20},
                                                                                             {"Gi", 0x1p30},
                                                                                             {"Ti", 0x1p40},
                                                                                             {"Pi", 0x1p50},
                                                                                             {"Ei", 0x1p60},
                                                                                             {"n", 1e-9},
                                                                                             {"u", 1e-6},
                                                                                             {"m", 1e-3},
                                                                                             {"k", 1e3},
                                                                                             {"M", 1e6},
                                                                                             {"G", 1e9},
                                                                                             {"T", 1e12},
                                                                                             {"P", 1e15},
                                                                                             {"E", 1e18}}};
  std::string_view digits = trim(text);
  double scale = 1;
  for (const auto& [suffix, factor] : kQuantitySuffixes) {
    if (!digits.ends_with(suffix)) continue;
    digits.remove_suffix(suffix.size());
    scale = factor;
    break;
  }
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const std::optional<double> number = parse_double(digits);
  return number ? std::optional(*number * scale) : std::nullopt;
}

double parse_percent(std::string_view text, std::string_view flag) {
  const double percent =
      parse_double(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))).value_or(-1);
  if (percent >= 0 && percent <= 100) return percent;
  throw InvalidInput("{}: expected a share from 0% to 100%, found '{}'", flag, text);
}

}  // namespace muster
