#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

/// The time of day at the first call, carried on by the monotonic clock, so that setting the system
/// clock moves no deadline.
Time current_time();

// A time that leaves or enters this process goes through these, which follow the system clock as it is set
// now. Time() and Time::max() stand for no time, and stay as they are.
Duration since_epoch(Time time);
Time from_epoch(Duration duration);

/// Reads "90s", "1h30m", "1.5h", "250ms" or "2d". Throws InvalidInput.
Duration parse_duration(std::string_view text);
/// Writes what parse_duration reads back exactly.
std::string format_duration(Duration duration);
inline double to_seconds(Duration duration) { return static_cast<double>(duration.count()) / 1e3; }

/// RFC 3339 in UTC, to the second.
std::string format_time(Time time);

/// Reads "8", "4M" or "16G" in powers of 1024, as nccl-tests does; also "4Mi", "4MB" and "4MiB".
/// Throws InvalidInput.
uint64_t parse_bytes(std::string_view text);
/// The shortest exact form that nccl-tests reads, whose largest unit is G.
std::string format_bytes(uint64_t bytes);

/// A Kubernetes quantity, such as 8, 500m or 16Gi.
std::optional<double> parse_quantity(std::string_view text);

/// A measured figure for people: four significant digits, and no exponent.
std::string format_figure(double value);

/// "10%" or "10". Throws InvalidInput naming `flag`.
double parse_percent(std::string_view text, std::string_view flag);

}  // namespace muster
