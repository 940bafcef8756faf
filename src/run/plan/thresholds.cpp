#include "run/plan/thresholds.h"

#include <fmt/core.h>

#include <algorithm>

namespace muster {
namespace {

void fail_validation(const Trial& trial, JobResult& result, const Peers* peers) {
  constexpr size_t kMostInMessage = 3;
  Strings messages;
  for (const Violation& violation : result.violations) {
    std::string message =
        fmt::format("{}, which misses \"{}\"", describe_figure(violation.figure), violation.threshold);
    if (const auto* summary = peers != nullptr ? peers->find(trial, violation.figure.metric) : nullptr) {
      message += fmt::format(" (median {}, best {})", format_figure(summary->figures.median),
                             format_figure(summary->figures.best));
    }
    if (const std::string* node = node_at(trial, violation.figure.site))
      result.culprits.push_back({*node, violation.figure.site.device, message});
    if (messages.size() < kMostInMessage) messages.push_back(std::move(message));
  }
  if (result.violations.size() > kMostInMessage)
    messages.push_back(fmt::format("{} more", result.violations.size() - kMostInMessage));
  result.outcome = Outcome::kFailed;
  result.reason = Reason::kValidationFailed;
  result.message = join(messages, "; ");
}

void could_not_test(JobResult& result, Reason reason, std::string message) {
  result.outcome = Outcome::kCouldNotTest;
  result.reason = reason;
  result.message = std::move(message);
}

void hold_to_baseline(const Baseline& baseline, const Trial& trial, JobResult& result) {
  const std::vector<Figure>& figures = result.observation.figures;
  for (const Baseline::Reference& reference : baseline.references) {
    if (baseline.find(reference.metric, reference.device, trial.nodes.size()) == &reference &&
        std::ranges::find(figures, reference.metric, &Figure::metric) == figures.end()) {
      could_not_test(result, Reason::kMeasurementMissing,
                     fmt::format("{} has a baseline, but the output does not give it", reference.metric));
    }
  }
  const std::vector<Violation> earlier = result.violations;
  for (const Figure& figure : figures) {
    const auto same = [&](const Violation& one) {
      return one.figure.metric == figure.metric && one.figure.value == figure.value;
    };
    if (!baseline.covers(figure.metric) || std::ranges::any_of(earlier, same)) continue;
    const Baseline::Reference* reference =
        baseline.find(figure.metric, figure.site.device, trial.nodes.size());
    if (reference == nullptr) {
      could_not_test(result, Reason::kMeasurementMissing,
                     fmt::format("the baseline, run {}, has no {} from a group of {}", baseline.run,
                                 figure.metric, count_of(trial.nodes.size(), "node")));
    } else if (!baseline.holds(*reference, figure.value)) {
      result.violations.push_back(
          {figure, fmt::format("{}: {}", baseline.describe(figure.metric), format_figure(reference->value))});
    }
  }
}

}  // namespace

Thresholds::Thresholds(const Cohort& cohort) : baseline_(cohort.baseline) {
  for (const auto& [metric, expression] : cohort.thresholds)
    thresholds_.emplace(metric, Threshold(expression));
}

bool Thresholds::read_peers() const {
  return std::ranges::any_of(thresholds_, [](const auto& entry) { return entry.second.reads_peers(); });
}

void Thresholds::apply(const Trial& trial, JobResult& result, const Peers* peers) const {
  if (!result.workload_succeeded || !trial.is_whole_workload()) return;
  result.outcome = Outcome::kPassed;
  result.reason = Reason::kPassed;
  result.message.clear();
  result.violations.clear();
  result.culprits.clear();
  for (const auto& [metric, threshold] : thresholds_) {
    const std::vector<Figure>& figures = result.observation.figures;
    if (std::ranges::find(figures, metric, &Figure::metric) == figures.end()) {
      could_not_test(result, Reason::kMeasurementMissing,
                     fmt::format("{} has a threshold, but the output does not give it", metric));
    }
    const Peers::Summary* summary = peers != nullptr ? peers->find(trial, metric) : nullptr;
    if (threshold.reads_peers() && summary == nullptr) continue;
    for (const Figure& figure : figures) {
      try {
        if (figure.metric != metric ||
            threshold.holds(figure.value, summary != nullptr ? summary->figures : PeerFigures{}))
          continue;
        result.violations.push_back({figure, threshold.expression()});
      } catch (const InvalidInput& error) {
        could_not_test(result, Reason::kMisconfigured,
                       fmt::format("the threshold on {} cannot be evaluated: {}", metric, error.what()));
      }
    }
  }
  if (trial.is_users()) hold_to_baseline(baseline_, trial, result);
  if (!result.violations.empty()) fail_validation(trial, result, peers);
}

}  // namespace muster
