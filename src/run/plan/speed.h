#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// The one rule for "slower than it should be". See docs/speed.md.

namespace muster {

/// What figures of one kind are held to.
struct Standard {
  /// What sound parts measure.
  double healthy = 0;
  /// The worst figure that still counts as sound. It is above `healthy` where less is better.
  double least = 0;

  bool is_met_by(double value) const { return least <= healthy ? value >= least : value <= least; }
};

/// Where a figure was taken, which decides how far sound parts differ in it.
struct Conditions {
  bool on_gpus = true;
  /// In the group.
  size_t nodes = 1;
  /// It is the worst window of a burn-in.
  bool worst_window = false;
};

/// Whether the metric is a speed, and not another one's in other units.
bool is_speed(std::string_view metric);

/// The share of its speed that a part may lose and still be sound.
double tolerance_of(std::string_view metric, const Conditions& conditions);

/// The share that a figure may lose from one run to another: `tolerance`, on top of what the metric varies
/// by.
double tolerance_between_runs(std::string_view metric, double tolerance);

/// Allows `tolerance`, or what a scatter of `deviation` explains if that is more. Both are shares.
Standard standard_at(std::string_view metric, double healthy, double tolerance, double deviation = 0);

/// From the better of `peers`, which is not empty. Faults only slow a part down, so it holds when most of
/// them are slow.
Standard standard_among(std::string_view metric, std::vector<double> peers, double tolerance);

/// A transfer between CPUs, whose processes wait for their hosts' schedulers as well as for the links. Speeds
/// are in GB/s.
struct CpuTransfer {
  uint64_t bytes = 0;
  size_t nodes = 2;

  /// The speed from which it is over so soon that its figure tells how busy the hosts are.
  double brief_above() const;
  bool is_brief(double speed) const { return speed >= brief_above(); }
  /// The least speed that those waits account for.
  double least_speed() const;
};

/// The share of a reference from elsewhere that even an oddly built system reaches: of published figures and
/// link rates, or for a large group of the small ones.
inline constexpr double kLeastShareOfReference = 0.5;

}  // namespace muster
