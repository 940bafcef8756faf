#include "run/plan/diagnosis/posterior.h"

#include "run/plan/diagnosis/collisions.h"
#include "run/plan/diagnosis/sampler.h"
#include "run/plan/peers.h"

namespace muster::diagnosis {
namespace {

constexpr double kStopHiccups = 0.005;

class Inference {
 public:
  Inference(std::span<const Sample> samples, const Layout& layout, const Settings& settings)
      : samples_(samples),
        layout_(layout),
        settings_(settings),
        parts_(list_parts(samples, layout, settings)) {
    for (const Part& part : parts_) population_[part.kind] += part.exposures.empty() ? 0 : 1;
    population_[PartKind::kPair] = std::max(1.0, layout.size() * (layout.size() - 1.0) / 2);
  }

  Posterior run() {
    constexpr int kRoughSweeps = 30;
    constexpr int kFinalSweeps = 150;
    constexpr size_t kManySuspects = 3000;
    forget();
    Posterior posterior = pass(kRoughSweeps);
    if (adopt_design(posterior)) {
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
    hiccups_.assign(samples_.size(), {settings_.priors.slow_hiccups, kStopHiccups});
  }

  Posterior pass(int sweeps) {
    Levels levels = fit_levels(samples_, soundness_, by_design_, layout_, settings_.priors);
    excuse_brief_transfers(levels);
    const std::vector<Collisions> collisions =
        learn_collisions(samples_, levels, unexplained_, layout_, settings_.small);
    for (size_t i = 0; i < samples_.size(); ++i)
      hiccups_[i].collision = collisions[i].seen + collisions[i].assumed;
    Likelihood likelihood(samples_, levels, hiccups_, layout_.least_loss);
    std::vector<Suspect> suspects;
    const auto consider = [&](const std::vector<Part>& parts) {
      for (const Part& part : parts) {
        auto hypotheses =
            frame_hypotheses(part, population_[part.kind], samples_, likelihood, census_, settings_.thorough);
        if (!hypotheses.empty()) suspects.push_back({part, std::move(hypotheses)});
      }
    };
    consider(parts_);
    if (unexplained_runs_.size() > 1) consider(list_pairs(samples_, likelihood, unexplained_runs_, layout_));
    faultless_ = weigh_suspects(suspects, samples_, likelihood, sweeps);
    pool_setups(suspects, likelihood);
    std::vector<double> soundness = faultless_;
    for (int i = 0; i < std::ssize(samples_); ++i) soundness[i] *= 1 - likelihood.hiccup_share(i);
    std::vector<bool> collided(samples_.size());
    for (int i = 0; i < std::ssize(samples_); ++i)
      collided[i] = faultless_[i] > kTuned.likely && collisions[i].seen > collisions[i].assumed;
    return {std::move(levels), std::move(likelihood), std::move(suspects), std::move(soundness),
            by_design_,        std::move(collided)};
  }

  void excuse_brief_transfers(Levels& levels) const {
    for (size_t i = 0; i < samples_.size() && !settings_.on_gpus; ++i) {
      const Sample& sample = samples_[i];
      if (!sample.figure) continue;
      const double speed = std::exp(*sample.figure);
      double& loss = levels.deviations[i].loss;
      if (speed >= excused_speed(settings_.cohort, *sample.job, sample.metric, speed * std::exp(loss)))
        loss = 0;
    }
  }

  /// Whether the set-up fails large groups or those that cross switches may never be known, and matters
  /// little. So among set-ups that account for the same run, the likeliest takes the others' probability.
  void pool_setups(std::vector<Suspect>& suspects, const Likelihood& likelihood) const {
    std::map<int, std::vector<Suspect*>> by_run;
    for (Suspect& suspect : suspects) {
      if (suspect.part.kind != PartKind::kSetup || suspect.probability < 1e-6) continue;
      const Hypothesis& best = *std::ranges::max_element(suspect.hypotheses, {}, &Hypothesis::probability);
      const auto first = std::ranges::find_if(suspect.part.exposures, [&](const Exposure& exposure) {
        return likelihood.anomalous(exposure.sample) && best.reaches(exposure);
      });
      if (first != suspect.part.exposures.end()) by_run[first->sample].push_back(&suspect);
    }
    for (const auto& [run, rivals] : by_run) {
      const Suspect* likeliest = std::ranges::max(rivals, {}, &Suspect::probability);
      double total = 0;
      for (const Suspect* rival : rivals) total += rival->probability;
      for (Suspect* rival : rivals) {
        const double scale = rival == likeliest ? std::min(total, 1.0) / rival->probability : 0;
        rival->probability *= scale;
        for (Hypothesis& hypothesis : rival->hypotheses) hypothesis.probability *= scale;
      }
    }
  }

  /// What slows all runs of a kind alike is their healthy level.
  bool adopt_design(const Posterior& posterior) {
    for (const Suspect& suspect : posterior.suspects) {
      if (suspect.part.kind != PartKind::kSetup) continue;
      for (const Exposure& exposure : suspect.part.exposures) {
        double slowed = 0;
        for (const Hypothesis& one : suspect.hypotheses)
          slowed += one.family.ending == Ending::kRan && one.reaches(exposure) ? one.probability : 0;
        if (slowed > kTuned.design) by_design_.insert(samples_[exposure.sample].shape);
      }
    }
    return !by_design_.empty();
  }

  void learn_from(const Posterior& posterior) {
    soundness_ = posterior.soundness;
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
      if (plain < kTuned.likely || suspect.part.kind >= PartKind::kPair) continue;
      for (const Exposure& exposure : suspect.part.exposures) explained[exposure.sample] = true;
    }
    unexplained_runs_.clear();
    for (int i = 0; i < std::ssize(samples_); ++i) {
      if (!explained[i] && soundness_[i] < kTuned.notable && posterior.likelihood.anomalous(i) &&
          (samples_[i].size() > settings_.small || posterior.likelihood.collision_share(i) < kTuned.likely))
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
        return std::max(overall, blend(rounds[samples_[i].round], overall, settings_.priors.round_inertia));
      };
      hiccups_[i] = {rate(&Hiccups::slow, settings_.priors.slow_hiccups), rate(&Hiccups::stop, kStopHiccups)};
    }
  }

  std::span<const Sample> samples_;
  const Layout& layout_;
  const Settings& settings_;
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

Posterior infer(std::span<const Sample> samples, const Layout& layout, const Settings& settings) {
  return Inference(samples, layout, settings).run();
}

}  // namespace muster::diagnosis
