// Holds the diagnosis against the published methods on simulated clusters. See docs/diagnose.md.

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <map>

#include "baselines.h"
#include "figure.h"
#include "trial.h"

namespace muster::bench {
namespace {

constexpr const char* kUsage =
    "usage: diagnose_bench accuracy|calibration|speed [TRIALS [RACKS,... [SCENARIO|SUITE,...]]]\n";

struct Plan {
  int trials = 10;
  std::vector<int> racks = {4, 16, 64};
  Strings only;

  /// Calls `visit` with each scenario and setting.
  void for_each(auto&& visit) const {
    for (const Scenario& scenario : scenarios()) {
      if (!only.empty() && !contains(only, scenario.name) && !contains(only, scenario.suite)) continue;
      for (const int count : racks) {
        for (int seed = 0; seed < trials; ++seed) {
          Setting setting(scenario.name, count, seed);
          scenario.plant(setting);
          visit(scenario, setting);
        }
      }
    }
  }
};

struct Score {
  double trials = 0;
  double exact = 0;
  double wrong = 0;
  double rounds = 0;

  void add(const Answer& answer, const std::set<std::string>& planted) {
    trials += 1;
    exact += answer.accused == planted ? 1 : 0;
    for (const std::string& name : answer.accused) wrong += name.empty() || planted.contains(name) ? 0 : 1;
    rounds += answer.rounds;
  }
};

// Each of these three returns whether its targets hold.

bool accuracy(const Plan& plan) {
  std::map<std::string, std::array<Score, 3>> scores;
  Strings rows;
  Strings suites;
  plan.for_each([&](const Scenario& scenario, const Setting& setting) {
    const std::array answers = {answer_of(diagnose(setting)),
                                two_passes(setting.description(), setting.random),
                                bisection(setting.description())};
    if (answers[0].accused != setting.planted) {
      fmt::print(stderr, "missed {} in {} rounds [{}]: {}\n", scenario.name, answers[0].rounds,
                 setting.options, setting.description());
    }
    for (const auto& [list, row] : {std::pair(&rows, scenario.name), {&suites, "all " + scenario.suite}}) {
      if (!scores.contains(row)) list->push_back(row);
      for (size_t method = 0; method < answers.size(); ++method)
        scores[row][method].add(answers[method], setting.planted);
    }
  });
  rows.insert(rows.end(), suites.begin(), suites.end());
  fmt::print("Simulated. Exact trials, sound parts accused per trial, and mean rounds.\n");
  fmt::print("{:14}{:>7}{:>24}{:>24}{:>24}\n", "scenario", "trials", "muster", "two passes", "bisection");
  for (const std::string& row : rows) {
    fmt::print("{:14}{:7}", row, scores[row][0].trials);
    for (const auto& [trials, exact, wrong, rounds] : scores[row])
      fmt::print("{:10.1f}%{:7.3f}{:6.1f}", 100 * exact / trials, wrong / trials, rounds / trials);
    fmt::print("\n");
  }
  bool holds = true;
  for (const auto& [suite, least_exact, most_rounds] :
       {std::tuple("common", 98, 5), {"hard", 95, 7}, {"flaky", 90, 12}}) {
    const std::array<Score, 3>& all = scores[fmt::format("all {}", suite)];
    if (all[0].trials == 0) continue;
    const auto row = [&](const std::string& what, double Score::*total, double scale, const char* relation,
                         double target) {
      const auto mean = [&](size_t method) {
        return scale * (all.at(method).*total) / all.at(method).trials;
      };
      holds = figure(what, mean(0), relation, target,
                     fmt::format("two passes: {:.3g}; bisection: {:.3g}", mean(1), mean(2))) &&
              holds;
    };
    row(fmt::format("simulated diagnoses of {} faults, % exact", suite), &Score::exact, 100,
        ">=", least_exact);
    row("  their rounds", &Score::rounds, 1, "<=", most_rounds);
    row("  sound parts accused in each", &Score::wrong, 1, "<=", 0.01);
  }
  return holds;
}

bool calibration(const Plan& plan) {
  constexpr auto kBounds = std::to_array({0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 1.0});
  struct Bin {
    double parts = 0;
    double stated = 0;
    double faulty = 0;
  };
  std::array<Bin, kBounds.size()> bins{};
  Bin reported;
  plan.for_each([&](const Scenario& /*scenario*/, const Setting& setting) {
    const auto count = [&](Bin& bin, const std::string& name, double probability) {
      bin = {bin.parts + 1, bin.stated + probability, bin.faulty + (setting.planted.contains(name) ? 1 : 0)};
    };
    const Run run = diagnose(setting);
    for (const auto& [name, probability] : interim_probabilities(run))
      count(bins.at(std::ranges::lower_bound(kBounds, probability) - kBounds.begin()), name, probability);
    for (const Finding& finding : run.workflows[0].conclusion.value().findings)
      count(reported, finding.name, finding.confidence);
  });
  fmt::print("Simulated. Every suspect's probability after every round, and how many were at fault.\n");
  fmt::print("{:16}{:>9}{:>9}{:>9}\n", "probability", "parts", "stated", "faulty");
  const auto print = [](const std::string& label, const Bin& bin) {
    fmt::print("{:16}{:9}{:9.4f}{:9.4f}\n", label, bin.parts, bin.stated / bin.parts, bin.faulty / bin.parts);
  };
  for (size_t i = 1; i < bins.size(); ++i)
    print(fmt::format("{} to {}", kBounds.at(i - 1), kBounds.at(i)), bins.at(i));
  print("final findings", reported);
  return figure("simulated findings that are true, %", 100 * reported.faulty / reported.parts, ">=", 99,
                fmt::format("as stated: {:.4g}", 100 * reported.stated / reported.parts));
}

bool speed(const Plan& plan) {
  // The slowest round and the peak memory, by the number of nodes.
  std::map<int64_t, std::pair<double, int64_t>> worst;
  fmt::print(
      "Simulated. Weighing and planning the slowest round, and the whole process's peak memory so far.\n");
  fmt::print("{:14}{:>7}{:>8}{:>7}{:>9}{:>6}\n", "scenario", "nodes", "rounds", "exact", "seconds", "MB");
  plan.for_each([&](const Scenario& scenario, const Setting& setting) {
    const Run run = diagnose(setting);
    const double seconds = slowest_planning(run);
    const Answer answer = answer_of(run);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{:14}{:7}{:8}{:>7}{:9.3f}{:6}\n", scenario.name, setting.nodes(), answer.rounds,
               answer.accused == setting.planted ? "yes" : "no", seconds, usage.ru_maxrss / 1024);
    auto& [slowest, megabytes] = worst[setting.nodes()];
    slowest = std::max(slowest, seconds);
    megabytes = usage.ru_maxrss / 1024;
  });
  const auto& [nodes, largest] = *worst.rbegin();
  const bool quick =
      figure(fmt::format("planning a round of {} nodes, s", nodes), largest.first, "<", 1,
             fmt::format("{} nodes: {:.2f}", worst.begin()->first, worst.begin()->second.first));
  return figure("  its memory, MB", static_cast<double>(largest.second), "<", 500) && quick;
}

int run(const Strings& words) {
  const std::map<std::string, bool (*)(const Plan&)> modes = {
      {"accuracy", accuracy}, {"calibration", calibration}, {"speed", speed}};
  Plan plan;
  if (!words.empty() && words[0] == "speed")
    plan = {1, {102, 1024}, {"healthy", "traced", "quarter-bad", "needs-32"}};
  if (!words.empty() && words[0] == "calibration") plan = {.trials = 3, .only = {"common", "hard", "flaky"}};
  if (words.size() > 1) plan.trials = static_cast<int>(parse_int(words[1]).value_or(0));
  if (words.size() > 2) {
    plan.racks.clear();
    for (const std::string_view count : split(words[2], ','))
      plan.racks.push_back(static_cast<int>(parse_int(count).value_or(0)));
  }
  if (words.size() > 3) {
    const std::vector<std::string_view> names = split(words[3], ',');
    plan.only.assign(names.begin(), names.end());
  }
  if (words.empty() || !modes.contains(words[0]) || plan.trials < 1 || std::ranges::min(plan.racks) < 2) {
    fmt::print(stderr, kUsage);
    return 2;
  }
  if (modes.at(words[0])(plan)) return 0;
  fmt::print(stderr, "A target was missed.\n");
  return 1;
}

}  // namespace
}  // namespace muster::bench

int main(int argc, char** argv) {
  try {
    return muster::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
