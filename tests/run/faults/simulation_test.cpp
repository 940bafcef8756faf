// MUSTER_SEEDS=FIRST-LAST runs other seeds, or replays one.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "run/engine/driver.h"
#include "run/engine/verdict.h"
#include "run/faults/scenario.h"

namespace muster::test {
namespace {

const Job* find_job(const Run& run, const std::string& name) {
  for (const Workflow& workflow : run.workflows) {
    const auto job = std::ranges::find(workflow.jobs, name, &Job::name);
    if (job != workflow.jobs.end()) return &*job;
  }
  return nullptr;
}

/// Carries on with what the journal holds. False if it crashed.
bool carry_on(const Scenario& scenario, MemoryJournal& journal) {
  TroubledBackend backend(scenario);
  backend.on_start = [&](const Launch& launch) {
    const Job* stored = find_job(journal.stored, launch.job);
    EXPECT_TRUE(stored != nullptr && stored->flight && !stored->result)
        << launch.job << " starts unrecorded, or after its end";
    EXPECT_FALSE(backend.running.contains(launch.job)) << launch.job << " starts twice";
  };
  try {
    drive(journal.stored, backend, journal, [](const Run&, const Changes&, Time) {});
  } catch (const MemoryJournal::Crash&) {
    return false;
  }
  EXPECT_THAT(backend.running, testing::IsEmpty()) << "left running";
  return true;
}

std::string verdict_of(const Run& run) {
  const Verdict verdict = judge_run(run);
  std::string text(name_of(verdict.standing.outcome));
  for (const auto& [standing, conclusion] : verdict.workflows) {
    text += fmt::format("\npassed {}; untested {}; failed", join(standing.passed, ","),
                        join(standing.untested, ","));
    for (const Finding& finding : conclusion.findings)
      text += fmt::format(" {}:{}:{}", finding.name, name_of(finding.reason), finding.convicted);
  }
  return text;
}

/// Whether a fault of the network held one of the workflow's jobs back.
bool met_network_fault(const Scenario& scenario, const Run& run, const Workflow& workflow) {
  return std::ranges::any_of(workflow.jobs, [&](const Job& job) {
    std::set<std::string> leaves;
    for (const std::string& node : job.trial.nodes) leaves.insert(run.cluster.find(node)->switches[0]);
    const auto any_in = [](const auto& names, const std::set<std::string>& faulty) {
      return std::ranges::any_of(names, [&](const std::string& name) { return faulty.contains(name); });
    };
    return job.trial.nodes.size() > 1 &&
           (any_in(job.trial.nodes, scenario.bad_nics) || any_in(leaves, scenario.slow_leaves) ||
            (leaves.size() > 1 && any_in(leaves, scenario.lossy_uplinks)));
  });
}

void expect_passes_have_evidence(const Scenario& scenario, const Run& run) {
  const Verdict verdict = judge_run(run);
  EXPECT_TRUE(
      verdict.standing.outcome != Outcome::kPassed ||
      std::ranges::all_of(run.workflows, [](const Workflow& one) { return one.conclusion.has_value(); }));
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    for (const std::string& node : verdict.workflows[i].standing.passed) {
      EXPECT_TRUE(std::ranges::any_of(run.workflows[i].jobs,
                                      [&](const Job& job) {
                                        return job.passed() && job.result->observation.complete &&
                                               contains(job.trial.nodes, node);
                                      }))
          << node << " passed with no job to show for it";
      // A threshold is the user's own verdict on speed.
      const bool by_default = run.workflows[i].spec.cohorts[0].thresholds.empty();
      EXPECT_FALSE(scenario.spoilers.contains(node) && (by_default || !scenario.only_slow.contains(node)))
          << node << " passed with its fault";
    }
    if (verdict.workflows[i].standing.outcome == Outcome::kPassed &&
        run.workflows[i].spec.cohorts[0].thresholds.empty()) {
      EXPECT_FALSE(met_network_fault(scenario, run, run.workflows[i])) << "it passed over a faulty network";
    }
  }
}

struct Tally {
  std::map<Outcome, int> outcomes;
  int64_t crashes = 0;
  /// A diagnosis is an inference, and may err as often as its confidence allows.
  int64_t inferences = 0;
  int64_t wrong_inferences = 0;
};

void expect_blame_has_grounds(const Scenario& scenario, const Run& run, Tally& tally) {
  const Verdict verdict = judge_run(run);
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    for (const Finding& finding : verdict.workflows[i].conclusion.findings) {
      EXPECT_FALSE(scenario.faulty.empty()) << finding.name << " is blamed where no hardware is at fault";
      // Under a leaf of two, its fault cannot be told from those of its nodes' NICs.
      const Node* node = run.cluster.find(finding.name);
      const bool behind_fault = node != nullptr && scenario.slow_leaves.contains(node->switches[0]);
      const bool wrong = finding.convicted && !scenario.faulty.contains(finding.name) && !behind_fault;
      const bool inferred = finding.confidence < 1;
      tally.inferences += inferred ? 1 : 0;
      tally.wrong_inferences += inferred && wrong ? 1 : 0;
      if (wrong) fmt::print("{} is blamed and sound, in {}\n", finding.name, scenario.cluster);
      EXPECT_FALSE(wrong && !inferred) << finding.name << " is sound";
      for (const std::string& job : finding.jobs)
        EXPECT_NE(find_job(run, job)->result->outcome, Outcome::kCouldNotTest)
            << finding.name << " is blamed for " << job;
    }
  }
}

void try_seed(uint64_t seed, Tally& tally) {
  const Scenario scenario(seed);
  SCOPED_TRACE(fmt::format("MUSTER_SEEDS={0}-{0}\n{1}\n{2}\nlaunch failures {3}, lost '{4}'", seed,
                           scenario.cluster, scenario.manifest, scenario.launch_failures, scenario.doomed));
  const Run planned = scenario.plan();
  MemoryJournal whole(planned);
  carry_on(scenario, whole);
  expect_passes_have_evidence(scenario, whole.stored);
  expect_blame_has_grounds(scenario, whole.stored, tally);
  const std::string verdict = verdict_of(whole.stored);
  for (int write = 0; write < whole.writes && !testing::Test::HasFailure(); ++write, ++tally.crashes) {
    SCOPED_TRACE(fmt::format("a crash at write {}", write));
    MemoryJournal journal(planned);
    journal.crash_at = write;
    EXPECT_FALSE(carry_on(scenario, journal));
    expect_passes_have_evidence(scenario, journal.stored);
    EXPECT_TRUE(carry_on(scenario, journal));
    EXPECT_EQ(verdict_of(journal.stored), verdict);
  }
  ++tally.outcomes[judge_run(whole.stored).standing.outcome];
}

TEST(Faults, EveryInvariantHoldsWithACrashAtEveryWrite) {
  const std::string given = own_environment()["MUSTER_SEEDS"];
  const std::string range = given.empty() ? fmt::format("1-{}", SEED_COUNT) : given;
  const auto ends = split(range, '-');
  Tally tally;
  for (int64_t seed = parse_int(ends.front()).value();
       seed <= parse_int(ends.back()).value() && !HasFailure(); ++seed)
    try_seed(seed, tally);
  auto& [outcomes, crashes, inferences, wrong_inferences] = tally;
  fmt::print("{} passed, {} failed, {} could not test; {} crashes; {} of {} findings of diagnoses wrong\n",
             outcomes[Outcome::kPassed], outcomes[Outcome::kFailed], outcomes[Outcome::kCouldNotTest],
             crashes, wrong_inferences, inferences);
  EXPECT_LE(wrong_inferences * 100, inferences);
  if (!given.empty()) return;
  for (const auto& [outcome, count] : outcomes) EXPECT_GT(count, SEED_COUNT / 10) << name_of(outcome);
}

}  // namespace
}  // namespace muster::test
