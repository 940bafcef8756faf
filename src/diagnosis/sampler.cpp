// A step takes an anomalous run and draws afresh which of its parts is to blame, so that rival explanations
// trade places at once. Probabilities are averaged from the steps' distributions rather than from their
// draws, which makes small ones exact enough to stop on.

#include "diagnosis/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <ranges>
#include <set>

#include "base/random.h"
#include "diagnosis/blame.h"

namespace muster::diagnosis {
namespace {

constexpr int kSound = Blame::kSound;

int likeliest(const std::vector<double>& shares) {
  return static_cast<int>(std::ranges::max_element(shares) - shares.begin());
}

double probability_from(const Blame::Odds& odds) { return 1 / (1 + std::exp(-odds.logarithm)); }

class Sampler {
 public:
  Sampler(std::span<Suspect> suspects, std::span<const SampleRatios> samples)
      : suspects_(suspects),
        blame_(suspects, samples),
        parts_in_(samples.size()),
        steps_of_(suspects.size()) {
    // A part that many runs pass through would make a sweep quadratic if it took part in the step of each.
    constexpr int kMostStepsPerPart = 5;
    std::vector<std::vector<int>> rivals(samples.size());
    for (int s = 0; s < std::ssize(suspects); ++s) {
      const std::vector<Exposure>& exposures = suspects[s].part.exposures;
      for (const Exposure& one : std::views::reverse(exposures)) {
        if (!samples[one.sample].anomalous) continue;
        parts_in_[one.sample].push_back(s);
        if (steps_of_[s] == kMostStepsPerPart) continue;
        rivals[one.sample].push_back(s);
        ++steps_of_[s];
      }
    }
    for (std::vector<int>& some : rivals) {
      if (!some.empty()) steps_.push_back(std::move(some));
    }
  }

  std::vector<double> run(int most_sweeps, double effort) {
    start();
    if (blame_.work() < effort / 4) sweep(0);
    std::vector<double> faultless(parts_in_.size());
    int sweeps = 0;
    for (; sweeps == 0 || (sweeps < most_sweeps && blame_.work() < effort); ++sweeps) {
      sweep(1);
      for (int i = 0; i < std::ssize(faultless); ++i) faultless[i] += blame_.faultless(i);
    }
    blame_.pay_out(1.0 / sweeps);
    for (double& sum : faultless) sum /= sweeps;
    return faultless;
  }

 private:
  bool is_sound(int s) const { return blame_.hypothesis_of(s) == kSound; }

  int draw(const std::vector<double>& shares) {
    double left = random_.uniform();
    for (int i = 0; i < std::ssize(shares); ++i) {
      left -= shares[i];
      if (left < 0) return i;
    }
    return likeliest(shares);
  }

  /// Blames the `candidates` that are worth it, the best explanation first. Returns them, and the logarithm
  /// of their joint odds.
  std::pair<std::vector<int>, double> blame_greedily(const std::vector<int>& candidates) {
    std::priority_queue<std::pair<double, int>> queue;
    for (const int s : candidates) queue.emplace(blame_.odds_of(s).logarithm, s);
    std::vector<int> blamed;
    double joint = 0;
    while (!queue.empty() && queue.top().first > 0) {
      const auto [before, s] = queue.top();
      queue.pop();
      if (const Blame::Odds& odds = blame_.odds_of(s); odds.logarithm < before - 1e-9) {
        queue.emplace(odds.logarithm, s);
      } else {
        blame_.set(s, likeliest(odds.shares));
        blamed.push_back(s);
        joint += odds.logarithm;
      }
    }
    return {blamed, joint};
  }

  /// No step trades one part for several, so that choice is made here: each switch that is blamed is held
  /// against the best that the other parts of its runs can do.
  void start() {
    std::vector<int> all(suspects_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const int s : blame_greedily(all).first) {
      const Part& part = suspects_[s].part;
      if (part.kind == PartKind::kNode || part.kind == PartKind::kGpu || part.kind == PartKind::kPair ||
          part.kind == PartKind::kLink)
        continue;
      std::set<int> others;
      for (const Exposure& exposure : part.exposures)
        others.insert(parts_in_[exposure.sample].begin(), parts_in_[exposure.sample].end());
      std::erase_if(others, [&](int other) { return !is_sound(other); });
      blame_.set(s, kSound);
      const Blame::Odds& own = blame_.odds_of(s);
      const auto [instead, joint] = blame_greedily({others.begin(), others.end()});
      if (joint > own.logarithm) continue;
      for (const int other : instead) blame_.set(other, kSound);
      blame_.set(s, likeliest(own.shares));
    }
  }

  void sweep(double credit) {
    // By itself a part can join the faults of a run that already has one.
    for (int s = 0; s < std::ssize(suspects_); ++s) {
      if (!is_sound(s)) blame_.set(s, kSound);
      const Blame::Odds& odds = blame_.odds_of(s);
      if (random_.uniform() < probability_from(odds)) blame_.set(s, draw(odds.shares));
    }
    for (const std::vector<int>& rivals : steps_) step(rivals, credit);
  }

  /// Clears one of the faulty `rivals`, and draws its successor among them. If it was the only one, or there
  /// was none, there may be none afterwards. Either way the step can be undone by one as likely.
  void step(const std::vector<int>& rivals, double credit) {
    faulty_.clear();
    std::ranges::remove_copy_if(rivals, std::back_inserter(faulty_), [&](int s) { return is_sound(s); });
    // A part is at fault either beside another rival, which is credited here, or as the only one, below.
    for (const int s : rivals) {
      const int hypothesis = blame_.hypothesis_of(s);
      if (credit == 0 || faulty_.size() <= (hypothesis == kSound ? 0U : 1U)) continue;
      if (hypothesis != kSound) blame_.set(s, kSound);
      Blame::Odds& odds = blame_.odds_of(s);
      odds.credit += credit * probability_from(odds) / steps_of_[s];
      if (hypothesis != kSound) blame_.set(s, hypothesis);
    }
    if (!faulty_.empty()) blame_.set(faulty_[random_.below(faulty_.size())], kSound);
    odds_.clear();
    choices_.clear();
    for (const int s : rivals) {
      odds_.push_back(is_sound(s) ? &blame_.odds_of(s) : nullptr);
      choices_.push_back(is_sound(s) ? odds_.back()->logarithm : -HUGE_VAL);
    }
    choices_.push_back(faulty_.size() > 1 ? -HUGE_VAL : 0);
    normalise(choices_);
    for (size_t i = 0; i < rivals.size() && faulty_.size() <= 1; ++i)
      odds_[i]->credit += credit * choices_[i] / steps_of_[rivals[i]];
    if (const int chosen = draw(choices_); chosen < std::ssize(rivals))
      blame_.set(rivals[chosen], draw(odds_[chosen]->shares));
  }

  std::span<Suspect> suspects_;
  Blame blame_;
  /// The suspects in each anomalous run, and those that take part in its step.
  std::vector<std::vector<int>> parts_in_;
  std::vector<std::vector<int>> steps_;
  std::vector<int> steps_of_;
  Random random_{1};
  // Kept from step to step only for their memory.
  std::vector<int> faulty_;
  std::vector<Blame::Odds*> odds_;
  std::vector<double> choices_;
};

}  // namespace

std::vector<double> weigh_suspects(std::span<Suspect> suspects, std::span<const SampleRatios> samples,
                                   int sweeps) {
  constexpr double kWorkPerSweep = 6e4;
  return Sampler(suspects, samples).run(sweeps, sweeps * kWorkPerSweep);
}

}  // namespace muster::diagnosis
