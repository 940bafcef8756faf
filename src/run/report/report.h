#pragma once

#include <functional>
#include <string>
#include <vector>

#include "run/engine/verdict.h"

namespace muster {

/// One metric over a cohort's jobs.
struct MetricSummary {
  size_t cohort = 0;
  std::string metric;
  double worst = 0;
  double median = 0;
  double best = 0;
  /// The job that measured the worst value. A healthy group never hides a slow one.
  const Job* worst_job = nullptr;
  /// Of the figures, those that missed the threshold, as the verdict has it.
  size_t figures = 0;
  size_t missed = 0;
  std::string threshold;
  /// A threshold reads peers, and the workflow has not ended, so figures may yet miss it.
  bool unsettled = false;
};

/// A run and what it comes to: all that each form of the report shows. It refers to the run.
struct Report {
  const Run& run;
  Verdict verdict;
  /// Another process is still carrying the run out.
  bool in_progress = false;
  /// The path of a job's log; empty if there is none.
  std::function<std::string(const Job&)> log_of;
  /// The verdict in one sentence.
  std::string headline;
  Strings next_steps;
  Strings warnings;
};

Report make_report(const Run& run, bool in_progress, std::function<std::string(const Job&)> log_of);

std::vector<MetricSummary> summarise_metrics(const Workflow& workflow);

/// finished, running, halted or killed.
std::string_view state_of(const Report& report);

}  // namespace muster
