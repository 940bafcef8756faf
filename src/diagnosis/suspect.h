#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace muster::diagnosis {

enum class PartKind : uint8_t {
  /// A node's host, NVLink and NICs, which a hypothesis's scope tells apart.
  kNode,
  /// A node's GPUs, as a computation meets them.
  kGpu,
  /// All cables from a switch upwards.
  kUplink,
  /// A leaf switch itself, or one rail of it, which all network traffic of its nodes passes.
  kLeaf,
  /// The NVLink switches of a clique.
  kClique,
  /// Two nodes that fail only together.
  kPair,
  /// No part at all: the software, or the design, for all runs of some kind.
  kSetup,
  /// No fault either: an uplink's oversubscription, as runs meet it whose load is known only at most.
  kCongestion,
  /// One direction of a cable, both of them, and a single switch.
  kLink,
  kCable,
  kSwitch,
};

enum class Ending : uint8_t { kRan, kWrongData, kStopped };

/// What a fault does to a sample. Effects are ordered so that a sample shows the greatest of its faults'.
using Effect = int;
constexpr Effect kNoEffect = 0;

/// A set of kinds of sample, such as those over NVLink, or those that count lost packets.
using Scope = unsigned;

/// A sample through a part.
struct Exposure {
  int sample = 0;
  /// What some faults need enough of to show: the group's size, or for an uplink the flows through it.
  int stress = 0;
  /// The sample's, kept here since the innermost loops would otherwise miss the cache for it.
  Scope scope = 0;
  /// Below 1 where the part is one of several that the traffic may have taken.
  float chance = 1;
  /// The chance that it was loaded enough for a fault that needs load.
  float load = 1;
};

struct Part {
  PartKind kind = PartKind::kNode;
  /// The node, switch, clique or link.
  int index = 0;
  /// A pair's other node, or a cable's other link.
  int other = 0;
  /// How many parts it counts for: where there are too many pairs to hold them all, or it has failed before.
  double weight = 1;
  /// In the order of the samples, and at most one for each.
  std::vector<Exposure> exposures;
};

/// Faults of one family are thought the likelier, the more of them a cluster has shown.
struct Family {
  PartKind kind = PartKind::kNode;
  Ending ending = Ending::kRan;
  bool intermittent = false;
  bool needs_stress = false;

  auto operator<=>(const Family&) const = default;
};

/// One way in which a part may be at fault. A part has at most one.
struct Hypothesis {
  /// It shows in samples of this scope that have at least this stress.
  Scope scope = 0;
  int stress = 0;
  /// The greatest stress that it has borne without showing, or 0.
  int borne = 0;
  /// At that least stress.
  Effect effect = kNoEffect;
  /// Its effect in each of the part's exposures, where they differ: a lost capacity costs more under more
  /// load.
  std::vector<Effect> effects;
  /// The share of those samples in which it shows.
  double chance = 1;
  Family family;
  /// Its odds against a sound part, before any sample.
  double prior = 0;
  double probability = 0;

  bool reaches(const Exposure& exposure) const {
    return exposure.stress >= stress && (exposure.scope & scope) != 0;
  }
  /// These two are for one of `part`'s own exposures, which it reaches.
  Effect effect_in(const Part& part, const Exposure& exposure) const {
    return effects.empty() ? effect : effects[&exposure - part.exposures.data()];
  }
  double chance_in(const Exposure& exposure) const {
    return chance * exposure.chance * (family.needs_stress ? exposure.load : 1);
  }
};

/// A part that was in an anomalous sample, with the hypotheses that are worth weighing.
struct Suspect {
  Part part;
  std::vector<Hypothesis> hypotheses;
  double probability = 0;
};

/// All that the search needs to know of a sample.
struct SampleRatios {
  /// By effect, how much likelier the sample is if that shows in it than if none does. Not owned.
  const float* of = nullptr;
  /// Some fault would account for it better than none.
  bool anomalous = false;
  /// Effects up to this one would have left no trace in it.
  Effect hidden = kNoEffect;
};

}  // namespace muster::diagnosis
