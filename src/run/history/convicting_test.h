#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "run/engine/verdict.h"
#include "run/plan/peers.h"
#include "run/plan/retest/conviction.h"

namespace muster::history {

/// In a header's `backend_config`: the variables that workloads took from muster's own environment.
inline constexpr const char* kEnvironmentKey = "environment";

/// A workflow's jobs, by name and by the part that they went through. It refers to the run.
class JobLookup {
 public:
  JobLookup(const Workflow& workflow, const Cluster& cluster);

  /// Null if there is none.
  const Job* find(const std::string& name) const;
  /// In order.
  std::vector<const Job*> through(const Conviction& part) const;

 private:
  const Workflow& workflow_;
  const Cluster& cluster_;
  std::unordered_map<std::string_view, const Job*> by_name_;
  std::unordered_map<std::string_view, std::vector<const Job*>> by_node_;
};

/// Whether the cohort's jobs in `run` are the test's own workload, run for at least as long.
bool runs_workload(const ConvictingTest& test, const Run& run, const WorkflowSpec& workflow,
                   const Cohort& cohort);

/// Whether a run keeps what it takes to test `finding` again.
bool has_test(const WorkflowSpec& workflow, const Finding& finding);

/// Reads from one workflow the tests that made its findings. It refers to its arguments.
class TestReader {
 public:
  TestReader(const Run& run, size_t workflow, const Conclusion& conclusion);

  /// `part` is the conviction so far, whose `since` it sets to the end of the job. Nothing unless `has_test`.
  std::optional<ConvictingTest> test_of(const Finding& finding, Conviction& part);

 private:
  const Job* example_of(const Finding& finding, const Conviction& part) const;
  Trial trial_alone(const Finding& finding) const;
  std::vector<Level> levels_of(const Finding& finding, const Job& example);
  std::optional<std::vector<Level>> ring_levels_of(Finding finding);
  std::optional<Level> healthy_level(const Finding& finding, const Job& example) const;
  void add_load(const Finding& finding, const Conviction& part, const Job& example,
                ConvictingTest& test) const;
  int passes_for(const Finding& finding, const Conviction& tested) const;
  Strings spares_for(const ConvictingTest& test);
  const Cohort& cohort_of(const Job& job) const { return workflow_.spec.cohorts[job.trial.cohort]; }

  const Run& run_;
  size_t index_;
  const Workflow& workflow_;
  const Conclusion& conclusion_;
  JobLookup jobs_;
  std::optional<Peers> peers_;
  /// By cohort, its sound nodes by where they hang.
  std::map<size_t, std::map<Strings, Strings>> sound_;
};

}  // namespace muster::history
