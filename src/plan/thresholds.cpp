#include "plan/thresholds.h"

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
    if (const std::string* node = node_at(trial, violation.figure.site)) {
      result.culprits.push_back({*node, violation.figure.site.device, message});
    }
    if (messages.size() < kMostInMessage) messages.push_back(std::move(message));
  }
  if (result.violations.size() > kMostInMessage)
    messages.push_back(fmt::format("{} more", result.violations.size() - kMostInMessage));
  result.outcome = Outcome::kFailed;
  result.reason = Reason::kValidationFailed;
  result.message = join(messages, "; ");
}

}  // namespace

Thresholds::Thresholds(const std::map<std::string, std::string>& expressions) {
  for (const auto& [metric, expression] : expressions) thresholds_.emplace(metric, Threshold(expression));
}

bool Thresholds::read_peers() const {
  return std::ranges::any_of(thresholds_, [](const auto& entry) { return entry.second.reads_peers(); });
}

void Thresholds::apply(const Trial& trial, JobResult& result, const Peers* peers) const {
  if (!result.workload_succeeded || !trial.test.empty()) return;
  result.outcome = Outcome::kPassed;
  result.reason = Reason::kPassed;
  result.message.clear();
  result.violations.clear();
  result.culprits.clear();
  const auto could_not_test = [&](Reason reason, std::string message) {
    result.outcome = Outcome::kCouldNotTest;
    result.reason = reason;
    result.message = std::move(message);
  };
  for (const auto& [metric, threshold] : thresholds_) {
    const std::vector<Figure>& figures = result.observation.figures;
    if (std::ranges::find(figures, metric, &Figure::metric) == figures.end()) {
      could_not_test(Reason::kMeasurementMissing,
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
        could_not_test(Reason::kMisconfigured,
                       fmt::format("the threshold on {} cannot be evaluated: {}", metric, error.what()));
      }
    }
  }
  if (!result.violations.empty()) fail_validation(trial, result, peers);
}

}  // namespace muster
