#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "diagnosis/collectives/layout.h"
#include "diagnosis/suspect.h"

namespace muster::diagnosis {

/// How a group's nodes reach each other. Mixed is NVLink inside each clique and the network between them.
enum class Path : uint8_t { kAlone, kNvlink, kNetwork, kMixed };

constexpr Scope only(Path path) { return 1U << static_cast<unsigned>(path); }
constexpr Scope kEveryPath = 0b1111;
constexpr Scope kThroughNics = only(Path::kNetwork) | only(Path::kMixed);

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
  /// NCCL was kept from taking its tree.
  bool ring = false;
  bool all_to_all = false;

  bool loaded() const { return std::ranges::max(loads).flows > 0; }
  /// The loss that its loads would cost at an oversubscription of 4:1.
  double overload() const;
  /// Whether it differs from `other` only by more load.
  bool is_heavier_than(const Shape& other) const;
  /// The same for shapes whose figures tell anything about each other.
  std::pair<int, Path> family() const { return {traffic, std::min(path, Path::kNetwork)}; }

  auto operator<=>(const Shape&) const = default;
};

struct Crossing {
  int over = 0;
  /// What the whole round sent through that switch's uplink, in nodes' worth.
  int flows = 0;
};

/// One run of a group.
struct Sample {
  /// For the caller.
  int source = 0;
  Time started;
  Time ended;
  /// Counted from 0 among the cohort's rounds.
  int round = 0;
  /// Ascending.
  Nodes nodes;
  Shape shape;
  std::vector<Crossing> crossings;
  /// The flows of its crossings were under way at some time during it, and perhaps not while it sent.
  bool load_is_bound = false;
  /// It only computed, and so met nothing but its node's GPUs.
  bool computes = false;
  Ending ending = Ending::kRan;
  bool timed_out = false;
  /// The logarithm of the group's speed, and its metric: the bus bandwidth, or else the slowest rail's, or
  /// training's TFLOP/s.
  std::optional<double> figure;
  std::string_view metric;
  /// The loss of its slowest GPU or rail against the others of the same run, if that stands out.
  double own_loss = 0;
  /// Where sound groups reach `brief_above`, the hosts' schedulers account for any speed down to `excused`.
  double brief_above = HUGE_VAL;
  double excused = HUGE_VAL;
  /// It missed one of the user's thresholds.
  bool missed = false;
  /// If not empty, the job's end names these nodes and says nothing of its other parts.
  Nodes named;

  int size() const { return static_cast<int>(nodes.size()); }
};

/// Sets the shape and the crossings of a sample that has its nodes.
void place_sample(Sample& sample, const Layout& layout, bool nvlink);
/// Once all samples are placed: numbers their rounds from 0, and adds up what each round sent through each
/// uplink.
void relate_samples(std::span<Sample> samples, const Layout& layout);
/// The same where rounds do not wait for each other: a crossing gets the most that went through at one time
/// while its job ran.
void relate_overlapping_samples(std::span<Sample> samples, const Layout& layout);

}  // namespace muster::diagnosis
