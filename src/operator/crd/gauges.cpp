#include "operator/crd/gauges.h"

#include "clients/kube/object.h"
#include "logs/metrics.h"

namespace muster::crd {
namespace {

using kube::MetricLabels;
using kube::MetricName;

constexpr MetricName kRunPhase{"muster_run_phase", "1 for the phase that a run is in"};
constexpr MetricName kRunNodes{"muster_run_nodes", "A run's nodes: targeted, passed, failed and untested"};
constexpr MetricName kRunJobs{"muster_run_jobs", "A run's jobs, by state"};
constexpr MetricName kRunStart{"muster_run_start_time_seconds", "When a run started"};
constexpr MetricName kRunEnd{"muster_run_completion_time_seconds", "When a run ended"};
constexpr MetricName kRunFinding{"muster_run_finding", "A run's confidence that a part is at fault"};
constexpr MetricName kBusGauge{"muster_bus_bandwidth_bytes_per_second",
                               "Bus bandwidth over a category's jobs"};
constexpr MetricName kGoodputGauge{"muster_goodput_ratio",
                                   "The share of a training job's time that made progress"};
constexpr MetricName kOtherGauge{"muster_measurement",
                                 "Any metric that thresholds can name, in its own unit"};

MetricLabels with(MetricLabels labels, const MetricLabels& more) {
  labels.insert(more.begin(), more.end());
  return labels;
}

void add_measurements(const Doc& measurements, const MetricLabels& labels, std::vector<kube::Gauge>& gauges) {
  for (const Doc& measurement : measurements.items()) {
    const std::string metric = measurement["metric"].text();
    for (const char* statistic : {"worst", "median", "best"}) {
      if (!measurement[statistic].is_number()) continue;
      const double value = measurement[statistic].number();
      const MetricLabels own =
          with(labels, {{"gpu_model", measurement["gpuModel"].text()}, {"statistic", statistic}});
      gauges.push_back({kOtherGauge, with(own, {{"metric", metric}}), value});
      if (metric == kBusBandwidth) gauges.push_back({kBusGauge, own, value * 1e9});
      if (metric == kGoodput) gauges.push_back({kGoodputGauge, own, value});
    }
  }
}

}  // namespace

void add_run_gauges(const Doc& run, std::vector<kube::Gauge>& gauges) {
  const Doc& status = run["status"];
  const std::string version = run["apiVersion"].text();
  const MetricLabels labels = {{"group", version.substr(0, version.find('/'))},
                               {"kind", run["kind"].text()},
                               {"namespace", kube::key_of(run).ns},
                               {"name", kube::key_of(run).name}};
  gauges.push_back(
      {kRunPhase, with(labels, {{"phase", status.has("phase") ? status["phase"].text() : "Pending"}}), 1});
  for (const auto& [metric, field] : {std::pair(kRunNodes, "nodes"), {kRunJobs, "jobs"}}) {
    for (const auto& [state, count] : status[field].members())
      gauges.push_back({metric, with(labels, {{"state", state}}), count.number()});
  }
  for (const auto& [metric, field] : {std::pair(kRunStart, "startTime"), {kRunEnd, "completionTime"}}) {
    if (const auto time = kube::parse_time(status[field].text()))
      gauges.push_back({metric, labels, to_seconds(since_epoch(*time))});
  }
  for (const Doc& finding : status["findings"].items()) {
    gauges.push_back({kRunFinding,
                      with(labels, {{"part_kind", finding["kind"].text()},
                                    {"part", finding["name"].text()},
                                    {"device", finding["device"].text()},
                                    {"reason", finding["reason"].text()},
                                    {"category", finding["category"].text()}}),
                      finding["confidence"].number()});
  }
  add_measurements(status["measurements"], labels, gauges);
  // A category may be listed twice, with different options.
  int position = 0;
  for (const Doc& category : status["categoryStatuses"].items()) {
    add_measurements(category["measurements"],
                     with(labels, {{"category", category["domain"].text() + "/" + category["variant"].text()},
                                   {"position", std::to_string(position++)}}),
                     gauges);
  }
}

}  // namespace muster::crd
