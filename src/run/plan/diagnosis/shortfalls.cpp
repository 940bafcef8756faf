#include "run/plan/diagnosis/shortfalls.h"

#include <fmt/core.h>

#include <cmath>

#include "base/statistics.h"
#include "diagnosis/collectives/collisions.h"
#include "run/plan/peers.h"

namespace muster::diagnosis {
namespace {

Path family_of(const Sample& sample) { return std::min(sample.shape.path, Path::kNetwork); }

/// A group that is large for its messages waits for latency, and is slower than small ones by its nature.
/// `small_speed` is theirs.
bool fills_its_links(const Sample& sample, const Assessment& state, double small_speed) {
  constexpr double kLevelledOff = 1.2;
  constexpr uint64_t kEnoughForEachNode = 32 << 20;
  const Sweep& sweep = state.job_of(sample).result->observation.sweep;
  const std::vector<double>& speeds = sweep.bus_bandwidth_gbps;
  if (speeds.empty() || sweep.size_bytes.empty()) return false;
  const uint64_t share = sweep.size_bytes.back() / sample.size();
  // Each step of its ring is like a pair's transfer of two shares.
  if (!state.settings.on_gpus) return !CpuTransfer{2 * share}.is_brief(small_speed);
  return share >= kEnoughForEachNode ||
         (speeds.size() > 1 && speeds.back() < kLevelledOff * speeds[speeds.size() - 2]);
}

/// Of the sound groups of the least size under one switch, by path.
std::map<Path, double> levels_of_small_groups(const Assessment& state) {
  std::map<Path, std::vector<double>> speeds;
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    const Sample& sample = state.samples[i];
    if (sample.figure && state.sound(i) && sample.size() == state.settings.small && sample.shape.tiers == 0)
      speeds[family_of(sample)].push_back(std::exp(*sample.figure));
  }
  std::map<Path, double> levels;
  for (auto& [path, values] : speeds) levels[path] = median_of(std::move(values));
  return levels;
}

}  // namespace

ExpectedSpeed expected_of(const Assessment& state, int sample) {
  const Sample& own = state.samples[sample];
  const Levels& levels = state.posterior.levels;
  const double healthy = std::exp(*own.figure + levels.deviations[sample].loss);
  const Standard standard =
      standard_at(own.metric, healthy, 1 - std::exp(-state.layout.least_fault), levels.noise);
  const double excused = excused_speed(state.settings.cohort, state.job_of(own), own.metric, healthy);
  return {state.job_of(own).name, std::string(own.metric), healthy, std::min(standard.least, excused)};
}

std::map<int, Shortfall> find_shortfalls(const Assessment& state) {
  const std::map<Path, double> small_levels = levels_of_small_groups(state);
  std::set<Shape> sound_shapes;
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    if (state.sound(i)) sound_shapes.insert(state.samples[i].shape);
  }
  std::map<int, Shortfall> shortfalls;
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    const Sample& sample = state.samples[i];
    if (!sample.figure || state.posterior.collided[i]) continue;
    const Figure figure{std::string(sample.metric), std::exp(*sample.figure)};
    const ExpectedSpeed expected = expected_of(state, i);
    const auto small = small_levels.find(family_of(sample));
    const bool may_collide =
        !sample.crossings.empty() && std::log(expected.healthy / figure.value) < kUsualCollision;
    if (!state.sound(i) && sound_shapes.contains(sample.shape) && figure.value < expected.least &&
        !may_collide) {
      shortfalls[i] = {expected, true, describe_slowness(figure, expected.healthy)};
    } else if (small != small_levels.end() && figure.value < kLeastShareOfReference * small->second &&
               !sample.shape.loaded() && !state.settings.all_to_all &&
               fills_its_links(sample, state, small->second)) {
      shortfalls[i] = {{expected.job, expected.metric, small->second, kLeastShareOfReference * small->second},
                       false,
                       fmt::format("{}, {:.0f}% of the {} that small groups reach. If the network is built "
                                   "that way, accept it with --threshold '{}=value >= {}'",
                                   describe_figure(figure), 100 * figure.value / small->second,
                                   format_figure(small->second), figure.metric,
                                   format_figure(figure.value * (1 - 2 * state.settings.tolerance)))};
    }
  }
  return shortfalls;
}

}  // namespace muster::diagnosis
