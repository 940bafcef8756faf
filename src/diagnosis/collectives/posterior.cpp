#include "diagnosis/collectives/posterior.h"

#include "diagnosis/collectives/collisions.h"
#include "diagnosis/sampler.h"

namespace muster::diagnosis {
namespace {

class Inference {
 public:
  Inference(std::span<const Sample> samples, const Layout& layout, const Assumptions& given)
      : samples_(samples), layout_(layout), given_(given), parts_(list_parts(samples, layout, given)) {
    for (const Part& part : parts_) population_[part.kind] += part.exposures.empty() ? 0 : 1;
    population_[PartKind::kPair] = std::max(1.0, layout.size() * (layout.size() - 1.0) / 2);
  }

  Posterior run() {
    constexpr int kRoughSweeps = 30;
    constexpr int kFinalSweeps = 150;
    constexpr int kMostDesigns = 3;
    constexpr size_t kManySuspects = 3000;
    forget();
    Posterior posterior = pass(kRoughSweeps);
    for (int designs = 0; designs < kMostDesigns && adopt_design(posterior); ++designs) {
      forget();
      posterior = pass(kRoughSweeps);
    }
    // With this many suspects the rates are well known after one pass, and a further one would take long.
    if (posterior.suspects.size() < kManySuspects) {
      learn_from(posterior);
      posterior = pass(kRoughSweeps);
    }
    learn_from(posterior);
    return pass(kFinalSweeps);
  }

 private:
  void forget() {
    soundness_.clear();
    unexplained_.clear();
    hiccups_.assign(samples_.size(), {given_.priors.slow_hiccups, kModel.stop_hiccups});
  }

  Posterior pass(int sweeps) {
    Levels levels = fit_levels(samples_, soundness_, by_design_, layout_, given_.priors);
    const std::vector<Collisions> collisions =
        learn_collisions(samples_, levels, unexplained_, layout_, given_.small);
    for (size_t i = 0; i < samples_.size(); ++i)
      hiccups_[i].collision = collisions[i].seen + collisions[i].assumed;
    Likelihood likelihood(samples_, levels, hiccups_, layout_.least_loss);
    const HypothesisFramer framer(samples_, layout_, likelihood, census_, given_.thorough);
    std::vector<Suspect> suspects;
    const auto consider = [&](const std::vector<Part>& parts) {
      for (const Part& part : parts) {
        auto hypotheses = framer.frame(part, population_[part.kind]);
        if (!hypotheses.empty()) suspects.push_back({part, std::move(hypotheses)});
      }
    };
    consider(parts_);
    if (unexplained_runs_.size() > 1) consider(list_pairs(samples_, likelihood, unexplained_runs_, layout_));
    faultless_ = weigh_suspects(suspects, likelihood.ratios(), sweeps);
    std::vector<double> soundness = faultless_;
    for (int i = 0; i < std::ssize(samples_); ++i) soundness[i] *= 1 - likelihood.hiccup_share(i);
    std::vector<bool> collided(samples_.size());
    for (int i = 0; i < std::ssize(samples_); ++i)
      collided[i] = faultless_[i] > kModel.likely && collisions[i].seen > collisions[i].assumed;
    return {std::move(levels), std::move(likelihood), std::move(suspects), std::move(soundness),
            by_design_,        std::move(collided)};
  }

  /// What slows all runs of a kind alike is their healthy level.
  bool adopt_design(const Posterior& posterior) {
    const size_t before = by_design_.size();
    for (const Suspect& suspect : posterior.suspects) {
      if (suspect.part.kind != PartKind::kSetup) continue;
      for (const Exposure& exposure : suspect.part.exposures) {
        double slowed = 0;
        for (const Hypothesis& one : suspect.hypotheses)
          slowed += one.family.ending == Ending::kRan && one.reaches(exposure) ? one.probability : 0;
        if (slowed > kModel.design) by_design_.insert(samples_[exposure.sample].shape);
      }
    }
    return by_design_.size() > before;
  }

  /// A node may seem to be slow only at times because its own runs have set a level. So they set none.
  void keep_from_levels(const Suspect& suspect) {
    if (suspect.probability < kModel.likely || suspect.part.kind != PartKind::kNode) return;
    const Hypothesis& best = *std::ranges::max_element(suspect.hypotheses, {}, &Hypothesis::probability);
    if (best.chance == 1 || best.family.ending != Ending::kRan) return;
    for (const Exposure& exposure : suspect.part.exposures) {
      if (best.reaches(exposure)) soundness_[exposure.sample] *= 1 - suspect.probability;
    }
  }

  void learn_from(const Posterior& posterior) {
    soundness_ = posterior.soundness;
    for (const Suspect& suspect : posterior.suspects) keep_from_levels(suspect);
    // Before anything has been retried, many failures are better put down to many faults.
    if (!samples_.empty() && samples_.back().round > 0) learn_hiccups(posterior.likelihood);
    census_.clear();
    // Runs that no plain fault of one part explains may be a pair's doing.
    std::vector<bool> explained(samples_.size());
    unexplained_.assign(samples_.size(), 1);
    for (const Suspect& suspect : posterior.suspects) {
      double plain = 0;
      double flaky = 0;
      for (const Hypothesis& one : suspect.hypotheses) {
        census_[one.family] += one.probability;
        if (one.chance == 1 && (one.borne == 0 || suspect.part.kind == PartKind::kUplink))
          plain += one.probability;
        if (one.chance < 1 && suspect.part.kind == PartKind::kNode) flaky += one.probability;
      }
      for (const Exposure& exposure : suspect.part.exposures)
        unexplained_[exposure.sample] = std::max(0.0, unexplained_[exposure.sample] - plain - flaky);
      if (plain < kModel.likely || suspect.part.kind == PartKind::kPair ||
          suspect.part.kind == PartKind::kSetup)
        continue;
      for (const Exposure& exposure : suspect.part.exposures) explained[exposure.sample] = true;
    }
    unexplained_runs_.clear();
    for (int i = 0; i < std::ssize(samples_); ++i) {
      if (!explained[i] && soundness_[i] < kModel.notable && posterior.likelihood.anomalous(i) &&
          (samples_[i].size() > given_.small || posterior.likelihood.collision_share(i) < kModel.likely))
        unexplained_runs_.push_back(i);
    }
  }

  /// A round has a rate of its own, since whatever upsets one run may upset those beside it.
  void learn_hiccups(const Likelihood& likelihood) {
    struct Count {
      Hiccups hiccups;
      double runs = 0;
    };
    const auto count_of_sample = [&](int i) {
      const double hiccup = faultless_[i] * (likelihood.hiccup_share(i) - likelihood.collision_share(i));
      return Count{{samples_[i].ending == Ending::kRan ? hiccup : 0,
                    samples_[i].ending == Ending::kStopped ? hiccup : 0},
                   faultless_[i]};
    };
    std::vector<Count> rounds(samples_.empty() ? 0 : samples_.back().round + 1);
    Count all;
    for (int i = 0; i < std::ssize(samples_); ++i) {
      const Count own = count_of_sample(i);
      for (Count* sum : {&all, &rounds[samples_[i].round]}) {
        sum->hiccups.slow += own.hiccups.slow;
        sum->hiccups.stop += own.hiccups.stop;
        sum->runs += own.runs;
      }
    }
    for (int i = 0; i < std::ssize(samples_); ++i) {
      const Count own = count_of_sample(i);
      const auto rate = [&](double Hiccups::*kind, double guess) {
        const auto blend = [&](const Count& sum, double prior, double inertia) {
          return (std::max(0.0, sum.hiccups.*kind - own.hiccups.*kind) + prior * inertia) /
                 (sum.runs - own.runs + inertia);
        };
        const double overall = blend(all, guess, 1 / guess);
        // A calm round is too small a sample to make hiccups any rarer.
        return std::max(overall, blend(rounds[samples_[i].round], overall, given_.priors.round_inertia));
      };
      hiccups_[i] = {rate(&Hiccups::slow, given_.priors.slow_hiccups),
                     rate(&Hiccups::stop, kModel.stop_hiccups)};
    }
  }

  std::span<const Sample> samples_;
  const Layout& layout_;
  const Assumptions& given_;
  std::vector<Part> parts_;
  std::map<PartKind, double> population_;

  std::vector<double> soundness_;
  std::vector<double> faultless_;
  /// For each sample, the probability that it holds no faulty part.
  std::vector<double> unexplained_;
  std::vector<Hiccups> hiccups_;
  std::set<Shape> by_design_;
  Census census_;
  std::vector<int> unexplained_runs_;
};

}  // namespace

Posterior infer(std::span<const Sample> samples, const Layout& layout, const Assumptions& given) {
  return Inference(samples, layout, given).run();
}

}  // namespace muster::diagnosis
