#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "run/plan/diagnosis/layout.h"
#include "run/plan/job.h"

namespace muster::diagnosis {

/// How a group's nodes reach each other. Mixed is NVLink inside each clique and the network between them.
enum class Path : uint8_t { kAlone, kNvlink, kNetwork, kMixed };

/// A set of paths.
using Paths = unsigned;
constexpr Paths only(Path path) { return 1U << static_cast<unsigned>(path); }
constexpr Paths kEveryPath = 0b1111;
constexpr Paths kThroughNics = only(Path::kNetwork) | only(Path::kMixed);

/// The most loaded uplink of one tier on a group's way, if the round put enough through it to fill it.
struct Load {
  int flows = 0;
  int fitted = 0;

  auto operator<=>(const Load&) const = default;
};

/// All that a sound group's figure depends on. Groups of one shape are peers.
struct Shape {
  Path path = Path::kAlone;
  /// Rounded for large groups.
  int size = 1;
  /// How many switch tiers it climbs.
  int tiers = 0;
  /// The last stands for all higher tiers too.
  std::array<Load, 3> loads;
  /// Runs with different numbers send different things, so their figures say nothing about each other.
  int traffic = 0;

  bool loaded() const { return std::ranges::max(loads).flows > 0; }

  auto operator<=>(const Shape&) const = default;
};

enum class Ending : uint8_t { kRan, kWrongData, kStopped };

struct Crossing {
  int over = 0;
  /// What the whole round sent through that switch's uplink, in nodes' worth.
  int flows = 0;
};

/// A job, as evidence.
struct Sample {
  const Job* job = nullptr;
  /// Counted from 0 among the cohort's rounds.
  int round = 0;
  /// Ascending.
  Nodes nodes;
  Shape shape;
  std::vector<Crossing> crossings;
  Ending ending = Ending::kRan;
  /// The logarithm of the group's speed, and its metric: the bus bandwidth, or else the slowest rail's, or
  /// training's TFLOP/s.
  std::optional<double> figure;
  std::string_view metric;
  /// It missed one of the user's thresholds.
  bool missed = false;
  /// If not empty, the job's end names these nodes and says nothing of its other parts.
  Nodes named;

  int size() const { return static_cast<int>(nodes.size()); }
};

/// Whether a job's own output convicts its culprits, with no need of inference.
bool convicts_by_itself(const Job& job);

/// How a job's data travels.
struct TrafficPattern {
  bool nvlink = false;
  bool all_to_all = false;
};

bool is_evidence(const Job& job);
Sample read_sample(const Job& job, const Layout& layout, TrafficPattern traffic);
/// Once all samples are read: numbers their rounds, and adds up what each round sent through each uplink.
void relate_samples(std::span<Sample> samples, const Layout& layout);
/// The same where rounds do not wait for each other: a crossing gets the most that went through at one time
/// while its job ran.
void relate_overlapping_samples(std::span<Sample> samples, const Layout& layout);

/// The jobs of one cohort that say something about the parts that they ran through.
std::vector<Sample> read_samples(std::span<const Job> jobs, size_t cohort, const Layout& layout,
                                 const Settings& settings);

}  // namespace muster::diagnosis
