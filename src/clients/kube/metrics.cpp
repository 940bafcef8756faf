#include "clients/kube/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>

namespace muster::kube {

struct Metrics::State {
  prometheus::Registry registry;
  std::mutex mutex;
  std::vector<std::function<std::vector<Gauge>()>> collectors;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

void Metrics::count(const MetricName& counter, const MetricLabels& labels, double amount) {
  prometheus::BuildCounter()
      .Name(counter.name)
      .Help(counter.help)
      .Register(state_->registry)
      .Add(labels)
      .Increment(amount);
}

void Metrics::observe(const MetricName& histogram, const MetricLabels& labels, double seconds) {
  const prometheus::Histogram::BucketBoundaries bounds = {0.001, 0.005, 0.025, 0.1,  0.5, 2.5,
                                                          10,    60,    300,   1800, 7200};
  prometheus::BuildHistogram()
      .Name(histogram.name)
      .Help(histogram.help)
      .Register(state_->registry)
      .Add(labels, bounds)
      .Observe(seconds);
}

void Metrics::add_gauges(std::function<std::vector<Gauge>()> collect) {
  const std::scoped_lock lock(state_->mutex);
  state_->collectors.push_back(std::move(collect));
}

std::string Metrics::expose() const {
  prometheus::Registry scrape;
  const std::scoped_lock lock(state_->mutex);
  for (const auto& collect : state_->collectors) {
    for (const auto& [metric, labels, value] : collect())
      prometheus::BuildGauge().Name(metric.name).Help(metric.help).Register(scrape).Add(labels).Set(value);
  }
  const prometheus::TextSerializer text;
  return text.Serialize(state_->registry.Collect()) + text.Serialize(scrape.Collect());
}

}  // namespace muster::kube
