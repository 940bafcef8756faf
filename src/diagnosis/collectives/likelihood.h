#pragma once

#include <span>
#include <vector>

#include "diagnosis/collectives/levels.h"

namespace muster::diagnosis {

/// For each round, the share of runs that go wrong with no fault behind it.
struct Hiccups {
  double slow = 0;
  double stop = 0;
  /// For one run: see collisions.h.
  double collision = 0;
};

/// How well each effect accounts for each sample. The effects are ever greater losses, then wrong data, then
/// a stop. A loss is against a sound group that no uplink holds back.
class Likelihood {
 public:
  /// `hiccups` has an entry for each sample.
  Likelihood(std::span<const Sample> samples, const Levels& levels, std::span<const Hiccups> hiccups,
             double least_loss);

  Effect wrong_data() const { return static_cast<Effect>(losses_.size()); }
  Effect stop() const { return wrong_data() + 1; }
  bool slows(Effect effect) const { return effect < wrong_data(); }
  /// Of an effect that slows: its loss, and the share of slowing faults that have it.
  double loss(Effect effect) const { return losses_[effect]; }
  double share(Effect effect) const { return shares_[effect]; }
  /// The one whose loss is nearest.
  Effect effect_of(double loss) const;

  /// By effect, relative to kNoEffect.
  std::span<const float> of(int sample) const { return {&table_[sample * width()], width()}; }
  /// Some fault would account for it better than none. Only such samples give rise to hypotheses.
  bool anomalous(int sample) const { return !readings_[sample].effects.empty(); }
  /// It lasts as long as this object.
  std::vector<SampleRatios> ratios() const;
  /// The effects that account for it best.
  const std::vector<Effect>& effects_shown(int sample) const { return readings_[sample].effects; }
  /// If no fault showed in it, the probability that it was a hiccup.
  double hiccup_share(int sample) const { return readings_[sample].hiccup_share; }
  /// The same, that it met other flows on one cable.
  double collision_share(int sample) const { return readings_[sample].collision_share; }

 private:
  struct Reading {
    std::vector<Effect> effects;
    double hiccup_share = 0;
    double collision_share = 0;
    Effect hidden = kNoEffect;
  };

  size_t width() const { return losses_.size() + 2; }
  /// `usual_misses` is the share of the sample's peers that missed a threshold, or 1 if it did not itself.
  Reading read_figure(const Deviation& deviation, const Hiccups& hiccups, double usual_misses,
                      std::span<float> row) const;

  std::vector<double> losses_;
  std::vector<double> shares_;
  std::vector<float> table_;
  std::vector<Reading> readings_;
};

}  // namespace muster::diagnosis
