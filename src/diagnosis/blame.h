#pragma once

#include <span>
#include <vector>

#include "diagnosis/suspect.h"

namespace muster::diagnosis {

/// One way of blaming suspects, numbered by position, and the odds of blaming one more.
class Blame {
 public:
  static constexpr int kSound = -1;

  /// A part's prospects, given the faults of all others.
  struct Odds {
    /// The logarithm of the odds that it is at fault.
    double logarithm = 0;
    /// Each hypothesis's share of that.
    std::vector<double> shares;
    /// What has been credited to it, and is yet to be shared out among the hypotheses.
    double credit = 0;
    uint64_t circumstances = 0;
  };

  /// Every suspect begins as sound.
  Blame(std::span<Suspect> suspects, std::span<const SampleRatios> samples);

  int hypothesis_of(int suspect) const { return chosen_[suspect]; }
  /// Either `hypothesis` or the suspect's present one must be kSound.
  void set(int suspect, int hypothesis);
  /// For a suspect that is sound at present. Valid until the next call about it.
  Odds& odds_of(int suspect);
  /// The probability that no fault showed in the sample.
  double faultless(int sample) const;
  /// The evaluations of a hypothesis against a run so far.
  double work() const { return work_; }

  /// Adds all credit to the hypotheses' probabilities, which are then multiplied by `scale`.
  void pay_out(double scale);

 private:
  /// A fault in one sample.
  struct Showing {
    int suspect = 0;
    Effect effect = kNoEffect;
    double chance = 0;
  };

  /// Under the sample's present faults and one more.
  double likelihood_with(int sample, Showing extra) const;
  uint64_t circumstances_of(const Part& part) const;
  void pay(int suspect, Odds& odds);

  std::span<Suspect> suspects_;
  std::span<const SampleRatios> samples_;
  std::vector<int> chosen_;
  /// A part meets the same few circumstances over and over.
  std::vector<std::vector<Odds>> remembered_;
  /// For each sample the faults that reach it, greatest effect first, and its likelihood under them.
  std::vector<std::vector<Showing>> faults_;
  std::vector<double> current_;
  double work_ = 0;
};

/// Turns logarithms into shares of their total, and returns the logarithm of the total.
double normalise(std::vector<double>& weights);

}  // namespace muster::diagnosis
