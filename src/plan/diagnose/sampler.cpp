// The state is one hypothesis, or none, for each suspect. A step takes an anomalous run and draws afresh
// which of its parts is to blame, so that rival explanations trade places at once. Probabilities are averaged
// from the steps' distributions rather than from their draws, which makes small ones exact enough to stop on.

#include "plan/diagnose/sampler.h"

#include <cmath>
#include <queue>

#include "base/random.h"

namespace muster::diagnosis {
namespace {

constexpr int kSound = -1;

class Sampler {
 public:
  Sampler(std::span<Suspect> suspects, std::span<const Sample> samples, const Likelihood& likelihood)
      : suspects_(suspects),
        samples_(samples),
        likelihood_(likelihood),
        states_(suspects.size()),
        faults_(samples.size()),
        current_(samples.size(), 1),
        faultless_(samples.size()) {
    // A part that many runs pass through would make a sweep quadratic if it took part in each.
    constexpr int kMostStepsPerPart = 5;
    std::vector<std::vector<int>> rivals(samples.size());
    for (int s = 0; s < std::ssize(suspects); ++s) {
      const std::vector<Exposure>& exposures = suspects[s].part.exposures;
      State& state = states_[s];
      state.weights.resize(suspects[s].hypotheses.size());
      for (auto one = exposures.rbegin(); one != exposures.rend() && state.steps < kMostStepsPerPart; ++one) {
        if (!likelihood.anomalous(one->sample)) continue;
        rivals[one->sample].push_back(s);
        ++state.steps;
      }
      cost_ += static_cast<double>(state.weights.size() * (exposures.size() + 4)) * (state.steps + 1);
    }
    for (std::vector<int>& some : rivals) {
      if (!some.empty()) steps_.push_back(std::move(some));
    }
  }

  std::vector<double> run(double effort) {
    start_greedily();
    const int sweeps = static_cast<int>(std::clamp(effort / (cost_ + 1), 3.0, 300.0));
    for (int sweep = -1 - sweeps / 10; sweep < sweeps; ++sweep) {
      const double share = sweep < 0 ? 0 : 1.0 / sweeps;
      // By itself a part can join the faults of a run that already has one.
      for (int s = 0; s < std::ssize(suspects_); ++s) step(std::span(&s, 1), 0);
      for (const std::vector<int>& rivals : steps_) step(rivals, share);
      for (size_t i = 0; i < samples_.size(); ++i) {
        double none_shows = 1;
        for (const Hypothesis* fault : faults_[i]) none_shows *= 1 - fault->chance;
        faultless_[i] += share * none_shows / current_[i];
      }
    }
    for (Suspect& suspect : suspects_) {
      for (const Hypothesis& hypothesis : suspect.hypotheses) suspect.probability += hypothesis.probability;
      suspect.probability = std::min(suspect.probability, 1.0);
    }
    return std::move(faultless_);
  }

 private:
  struct State {
    int hypothesis = kSound;
    int steps = 0;
    /// Given all other parts, the logarithm of its odds of a fault, and each hypothesis's share of that.
    double odds = 0;
    std::vector<double> weights;
    /// Its runs' faults have not changed since those were worked out.
    bool fresh = false;
    std::vector<double> seen;
  };

  /// A sample's likelihood under its present faults and `extra`, which may be null.
  double likelihood_with(int sample, const Hypothesis* extra) const {
    const std::span<const float> row = likelihood_.of(sample);
    double total = 0;
    double none_yet = 1;
    const auto meet = [&](const Hypothesis& fault) {
      total += none_yet * fault.chance * row[fault.effect];
      none_yet *= 1 - fault.chance;
    };
    for (const Hypothesis* fault : faults_[sample]) {
      if (extra != nullptr && extra->effect >= fault->effect) meet(*std::exchange(extra, nullptr));
      meet(*fault);
      if (none_yet == 0) return total;
    }
    if (extra != nullptr) meet(*extra);
    return total + none_yet;
  }

  /// For a part that is sound at present.
  double odds_of(int s) {
    const Suspect& suspect = suspects_[s];
    State& state = states_[s];
    const std::vector<Exposure>& exposures = suspect.part.exposures;
    state.seen.resize(exposures.size());
    bool same = std::exchange(state.fresh, true);
    for (size_t e = 0; e < exposures.size(); ++e) {
      const double stamp = stamp_of(exposures[e].sample);
      same = std::exchange(state.seen[e], stamp) == stamp && same;
    }
    if (same) return state.odds;
    for (size_t h = 0; h < suspect.hypotheses.size(); ++h) {
      const Hypothesis& hypothesis = suspect.hypotheses[h];
      double logarithm = hypothesis.prior;
      double product = 1;
      for (const Exposure& exposure : exposures) {
        if (!hypothesis.reaches(exposure, samples_)) continue;
        product *= likelihood_with(exposure.sample, &hypothesis) / current_[exposure.sample];
        if (product > 1e100 || product < 1e-100) logarithm += std::log(std::exchange(product, 1));
      }
      state.weights[h] = logarithm + std::log(product);
    }
    state.odds = normalise(state.weights);
    return state.odds;
  }

  /// Differs whenever what the sample's faults do differs.
  double stamp_of(int sample) const {
    double stamp = 0;
    for (const Hypothesis* fault : faults_[sample]) {
      stamp = stamp * 101.3 + fault->effect + fault->chance / 2;
      if (fault->chance == 1) break;
    }
    return stamp;
  }

  /// Turns logarithms into shares, and returns the logarithm of their sum.
  static double normalise(std::vector<double>& weights) {
    const double greatest = std::ranges::max(weights);
    double sum = 0;
    for (double& weight : weights) sum += weight = std::exp(weight - greatest);
    for (double& weight : weights) weight /= sum;
    return greatest + std::log(sum);
  }

  int draw(const std::vector<double>& shares) {
    double left = random_.uniform();
    for (int i = 0; i < std::ssize(shares); ++i) {
      left -= shares[i];
      if (left < 0) return i;
    }
    return static_cast<int>(std::ranges::max_element(shares) - shares.begin());
  }

  void set(int s, int hypothesis) {
    const int changed = hypothesis == kSound ? states_[s].hypothesis : hypothesis;
    const Hypothesis* fault = &suspects_[s].hypotheses[changed];
    states_[s].hypothesis = hypothesis;
    for (const Exposure& exposure : suspects_[s].part.exposures) {
      if (!fault->reaches(exposure, samples_)) continue;
      std::vector<const Hypothesis*>& faults = faults_[exposure.sample];
      if (hypothesis == kSound) {
        std::erase(faults, fault);
      } else {
        faults.insert(std::ranges::upper_bound(faults, fault->effect, std::greater(), &Hypothesis::effect),
                      fault);
      }
      current_[exposure.sample] = likelihood_with(exposure.sample, nullptr);
    }
  }

  /// Takes the best explanation first, so that one part which explains many runs is not lost among many
  /// parts.
  void start_greedily() {
    std::priority_queue<std::pair<double, int>> queue;
    for (int s = 0; s < std::ssize(suspects_); ++s) queue.emplace(odds_of(s), s);
    while (!queue.empty() && queue.top().first > 0) {
      const auto [before, s] = queue.top();
      queue.pop();
      if (const double odds = odds_of(s); odds < before - 1e-9) {
        queue.emplace(odds, s);
      } else {
        set(s, draw(states_[s].weights));
      }
    }
  }

  /// Clears one of the faulty `rivals`, and draws its successor among them. If it was the only one, or there
  /// was none, there may be none afterwards. Either way the step can be undone by one as likely.
  void step(std::span<const int> rivals, double share) {
    faulty_.clear();
    for (const int s : rivals) {
      if (states_[s].hypothesis != kSound) faulty_.push_back(s);
    }
    if (!faulty_.empty()) set(faulty_[random_.below(faulty_.size())], kSound);
    choices_.clear();
    for (const int s : rivals) choices_.push_back(states_[s].hypothesis == kSound ? odds_of(s) : -HUGE_VAL);
    choices_.push_back(faulty_.size() > 1 ? -HUGE_VAL : 0);
    normalise(choices_);
    for (size_t i = 0; i < rivals.size() && share > 0; ++i) {
      const State& state = states_[rivals[i]];
      std::vector<Hypothesis>& hypotheses = suspects_[rivals[i]].hypotheses;
      if (state.hypothesis != kSound) hypotheses[state.hypothesis].probability += share / state.steps;
      for (size_t h = 0; h < hypotheses.size() && choices_[i] > 1e-12; ++h)
        hypotheses[h].probability += share / state.steps * choices_[i] * state.weights[h];
    }
    if (const int chosen = draw(choices_); chosen < std::ssize(rivals))
      set(rivals[chosen], draw(states_[rivals[chosen]].weights));
  }

  std::span<Suspect> suspects_;
  std::span<const Sample> samples_;
  const Likelihood& likelihood_;
  std::vector<State> states_;
  std::vector<std::vector<int>> steps_;
  double cost_ = 0;
  /// For each sample the faults that reach it, greatest effect first, and its likelihood under them.
  std::vector<std::vector<const Hypothesis*>> faults_;
  std::vector<double> current_;
  std::vector<double> faultless_;
  Random random_{1};
  std::vector<int> faulty_;
  std::vector<double> choices_;
};

}  // namespace

std::vector<double> weigh_suspects(std::span<Suspect> suspects, std::span<const Sample> samples,
                                   const Likelihood& likelihood, double effort) {
  return Sampler(suspects, samples, likelihood).run(effort);
}

}  // namespace muster::diagnosis
