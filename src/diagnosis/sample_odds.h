#pragma once

#include <array>
#include <map>
#include <tuple>

#include "diagnosis/cable_model.h"
#include "diagnosis/defects.h"

namespace muster::diagnosis {

inline constexpr size_t kDefects = 31;
/// The defect that changes no traffic.
inline constexpr size_t kSilentDefect = 0;

struct DefectPrior {
  Defect defect;
  double share = 0;
};
const std::array<DefectPrior, kDefects>& all_defects();

/// What is learnt of the network as a whole.
struct Noise {
  std::array<double, 2> background{};
  /// For losses without load, losses with it, and rates.
  std::array<double, 3> hiccups{};
  double rate = 0;
  /// The share of the hiccups that lose each of the model's `losses`.
  std::array<double, kCableModel.losses.size()> hiccup_losses{};

  static size_t class_of(const PathSample& sample) {
    return sample.kind != PathSample::Kind::kLoss ? 2 : sample.load > 0 ? 1 : 0;
  }
};

/// How much likelier a sample is if a defect shows in it than if none does.
class SampleOdds {
 public:
  explicit SampleOdds(const Noise& noise) : noise_(noise) {}

  struct Ratios {
    std::array<double, kDefects> of{};
    bool anomalous = false;
  };
  /// It lasts as long as this object.
  const Ratios& ratios(const PathSample& sample);

  /// Whether the sample can be anomalous at all. It is far cheaper than `ratios`.
  static bool may_be_anomalous(const PathSample& sample);
  /// The chance that the defect shows in a sample that crosses its part.
  static double chance_of_showing(const Defect& defect, const PathSample& sample);

 private:
  Ratios of_loss(const PathSample& sample) const;
  Ratios of_rate(const PathSample& sample) const;

  Noise noise_;
  std::map<std::tuple<PathSample::Kind, bool, int32_t, int32_t, float>, Ratios> known_;
};

}  // namespace muster::diagnosis
