#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace muster::kube {

using MetricLabels = std::map<std::string, std::string>;

struct MetricName {
  const char* name;
  const char* help;
};

struct Gauge {
  MetricName metric;
  MetricLabels labels;
  double value = 0;
};

/// Prometheus metrics. For any thread.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void count(const MetricName& counter, const MetricLabels& labels = {}, double amount = 1);
  /// Adds to a histogram of durations.
  void observe(const MetricName& histogram, const MetricLabels& labels, double seconds);
  /// Gauges are worked out at each scrape, so none outlives the object that it describes.
  void add_gauges(std::function<std::vector<Gauge>()> collect);

  /// In the text format.
  std::string expose() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::kube
