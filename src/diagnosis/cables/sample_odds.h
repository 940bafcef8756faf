#pragma once

#include <array>
#include <map>
#include <tuple>

#include "diagnosis/cables/path_sample.h"
#include "diagnosis/parameters.h"
#include "diagnosis/suspect.h"

namespace muster::diagnosis {

/// What is learnt of the network as a whole.
struct Noise {
  std::array<double, 2> background{};
  /// For losses without load, losses with it, and rates.
  std::array<double, 3> hiccups{};
  double rate = 0;
  /// The share of the hiccups that lose each of the model's `losses`.
  std::array<double, kModel.losses.size()> hiccup_losses{};

  static size_t class_of(const PathSample& sample) {
    return sample.kind != PathSample::Kind::kLoss ? 2 : sample.load > 0 ? 1 : 0;
  }
};

/// How well each effect accounts for a sample. Effect n is the n-th of the model's `losses`, or for a rate of
/// its `capacities`. A part's own evidence is the same for all.
class SampleOdds {
 public:
  explicit SampleOdds(const Noise& noise) : noise_(noise) {}

  /// They last as long as this object.
  SampleRatios ratios(const PathSample& sample);

  /// Whether the sample can be anomalous at all. It is far cheaper than `ratios`.
  static bool may_be_anomalous(const PathSample& sample);

 private:
  using Row = std::array<float, 1 + std::max(kModel.losses.size(), kModel.capacities.size())>;

  Row of_loss(const PathSample& sample) const;
  Row of_rate(const PathSample& sample) const;

  Noise noise_;
  /// With whether it is anomalous.
  std::map<std::tuple<PathSample::Kind, bool, int32_t, int32_t, float>, std::pair<Row, bool>> known_;
};

/// The likelihood ratio of a port's error counter having grown by `errors` during a run.
double error_count_ratio(double errors);
/// The same of two neighbours' RDMA having sent again, where `troubled` of `all` other such runs did.
double retransmit_ratio(double troubled, double all);

}  // namespace muster::diagnosis
