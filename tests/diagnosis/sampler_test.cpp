#include "diagnosis/sampler.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "base/random.h"

namespace muster::diagnosis {
namespace {

constexpr int kParts = 6;
constexpr int kSamples = 8;
constexpr int kEffects = 2;

/// Each part has a hypothesis for each effect, and crosses some of the samples for certain or by chance.
struct Problem {
  explicit Problem(uint64_t seed) {
    Random random(seed);
    for (auto& row : rows)
      row = {1, static_cast<float>(std::exp(random.normal() + 1)),
             static_cast<float>(std::exp(2 * random.normal()))};
    for (const auto& row : rows) ratios.push_back({row.data(), true});
    for (int part = 0; part < kParts; ++part) {
      Suspect& suspect = suspects.emplace_back(Suspect{{PartKind::kLink, part}});
      for (int sample = 0; sample < kSamples; ++sample) {
        if (sample == part || random.uniform() < 0.3)
          suspect.part.exposures.push_back({sample, 0, 1, random.uniform() < 0.5 ? 1 : 0.4F});
      }
      for (Effect effect = 1; effect <= kEffects; ++effect)
        suspect.hypotheses.push_back({.scope = 1, .effect = effect, .prior = 0.03});
    }
  }

  /// `effects` has each part's, or none.
  double weight_of(const std::array<Effect, kParts>& effects) const {
    double weight = 1;
    std::array<std::array<double, kEffects + 1>, kSamples> unseen{};
    for (auto& one : unseen) one.fill(1);
    for (int part = 0; part < kParts; ++part) {
      if (effects[part] == kNoEffect) continue;
      weight *= suspects[part].hypotheses[0].prior;
      for (const Exposure& exposure : suspects[part].part.exposures)
        unseen[exposure.sample][effects[part]] *= 1 - exposure.chance;
    }
    for (int i = 0; i < kSamples; ++i)
      weight *=
          (1 - unseen[i][2]) * rows[i][2] + unseen[i][2] * ((1 - unseen[i][1]) * rows[i][1] + unseen[i][1]);
    return weight;
  }

  /// By going through every way of blaming them.
  std::array<double, kParts> exact() const {
    std::array<double, kParts> faulty{};
    double total = 0;
    for (int way = 0; way < std::pow(kEffects + 1, kParts); ++way) {
      std::array<Effect, kParts> effects{};
      for (int part = 0, rest = way; part < kParts; ++part, rest /= kEffects + 1)
        effects[part] = rest % (kEffects + 1);
      const double weight = weight_of(effects);
      total += weight;
      for (int part = 0; part < kParts; ++part) faulty[part] += effects[part] == kNoEffect ? 0 : weight;
    }
    for (double& one : faulty) one /= total;
    return faulty;
  }

  std::array<std::array<float, kEffects + 1>, kSamples> rows{};
  std::vector<SampleRatios> ratios;
  std::vector<Suspect> suspects;
};

TEST(Sampler, GivesTheExactProbabilitiesOfSmallProblems) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Problem problem(seed);
    const std::array<double, kParts> exact = problem.exact();
    weigh_suspects(problem.suspects, problem.ratios, 3000);
    for (int part = 0; part < kParts; ++part)
      EXPECT_NEAR(problem.suspects[part].probability, exact[part], 0.04) << seed;
  }
}

}  // namespace
}  // namespace muster::diagnosis
