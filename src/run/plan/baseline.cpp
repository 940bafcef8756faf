#include "run/plan/baseline.h"

#include <fmt/core.h>

#include <algorithm>

#include "logs/metrics.h"
#include "run/plan/speed.h"

namespace muster {

bool Baseline::covers(const std::string& metric) const {
  return std::ranges::find(references, metric, &Reference::metric) != references.end();
}

const Baseline::Reference* Baseline::find(const std::string& metric, const std::string& device,
                                          size_t nodes) const {
  const auto distance = [&](const Reference& one) {
    return std::max(one.nodes, nodes) - std::min(one.nodes, nodes);
  };
  const Reference* nearest = nullptr;
  for (const Reference& one : references) {
    // A large group's bus bandwidth hardly moves with a few nodes more or less.
    if (one.metric == metric && one.device == device && distance(one) <= nodes / 8 &&
        (nearest == nullptr || distance(one) < distance(*nearest)))
      nearest = &one;
  }
  return nearest;
}

bool Baseline::holds(const Reference& reference, double value) const {
  return speed_ratio(reference.metric, value, reference.value) >=
         1 - tolerance_between_runs(reference.metric, tolerance);
}

std::string Baseline::describe(const std::string& metric) const {
  return fmt::format("within {:g}% of run {}", tolerance_between_runs(metric, tolerance) * 100, run);
}

}  // namespace muster
