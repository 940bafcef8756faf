#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "base/hostlist.h"
#include "base/statistics.h"
#include "logs/metrics.h"
#include "run/plan/peers.h"
#include "run/report/html/parts.h"

namespace muster::html {
namespace {

using Jobs = std::vector<const Job*>;
/// Bus bandwidth by message size.
using Curve = std::map<uint64_t, double>;

Curve curve_of(const Job& job) {
  const Sweep& sweep = job.result->observation.sweep;
  Curve curve;
  for (size_t i = 0; i < std::min(sweep.size_bytes.size(), sweep.bus_bandwidth_gbps.size()); ++i) {
    if (sweep.size_bytes[i] > 0) curve[sweep.size_bytes[i]] = sweep.bus_bandwidth_gbps[i];
  }
  return curve;
}

/// At its largest size.
double top_figure(const Job* job) { return job->result->observation.sweep.bus_bandwidth_gbps.back(); }

/// Moves out of `jobs` those that failed, or stand well below the others; the slowest first.
Jobs take_outliers(Jobs& jobs, double tolerance) {
  std::vector<double> figures(jobs.size());
  std::ranges::transform(jobs, figures.begin(), top_figure);
  const Standard standard = standard_among(kBusBandwidth, std::move(figures), tolerance);
  const auto rest = std::ranges::stable_partition(
      jobs, [&](const Job* job) { return !job->failed() && standard.is_met_by(top_figure(job)); });
  Jobs outliers(rest.begin(), rest.end());
  jobs.erase(rest.begin(), rest.end());
  std::ranges::stable_sort(outliers, {}, top_figure);
  return outliers;
}

/// Sizes run along on a logarithmic scale.
class Plot {
 public:
  Plot(Element figure, const Jobs& jobs, const std::string& title)
      : svg_(figure.add("svg").set("viewBox", "0 0 480 270").set("role", "img").set("aria-label", title)) {
    double highest = 1e-6;
    for (const Job* job : jobs) {
      for (const auto& [size, value] : curve_of(*job)) {
        first_ = std::min(first_, std::log2(size));
        last_ = std::max(last_, std::log2(size));
        highest = std::max(highest, value);
      }
    }
    last_ = std::ceil(last_);
    first_ = std::min(std::floor(first_), last_ - 2);
    const double unit = std::pow(10, std::floor(std::log10(highest / 2)));
    const double step = unit * (highest / unit > 10 ? 5 : highest / unit > 5 ? 2 : 1);
    const int steps = static_cast<int>(std::ceil(highest * 1.02 / step));
    top_ = step * steps;
    for (int i = 0; i <= steps; ++i) {
      svg_.add("path")
          .set("class", "grid")
          .set("d", fmt::format("M{} {:.1f}H{}", kLeft, y(i * step), kRight));
      label(fmt::format("{:g}", i * step), kLeft - 6, y(i * step) + 4, "end");
    }
    const int stride = static_cast<int>(last_ - first_) / 7 + 1;
    for (int power = std::min(63, static_cast<int>(last_)); power >= std::max(0.0, first_); power -= stride)
      label(format_bytes(uint64_t{1} << power), x(uint64_t{1} << power), kBottom + 16, "middle");
    label("message size, bytes", (kLeft + kRight) / 2, kBottom + 36, "middle");
    label("bus bandwidth, GB/s", 2, 11, "start");
  }

  void band(const Curve& lowest, const Curve& highest) const {
    std::string points = points_of(lowest);
    for (const auto& point : std::views::reverse(highest)) points += points_of({point});
    svg_.add("polygon").set("class", "band").set("points", points);
  }

  /// `mark` stands at its end, or above the marks of the slower curves, which come first.
  void line(const Curve& curve, const char* kind, const std::string& mark) {
    const Element group = svg_.add("g").set("class", kind);
    group.add("polyline").set("points", points_of(curve));
    const auto& [size, value] = *curve.rbegin();
    group.add("circle").set("cx", number(x(size))).set("cy", number(y(value))).set("r", "3.5");
    if (mark.empty()) return;
    last_mark_ = std::min(y(value) + 4, last_mark_ - 13);
    label(mark, x(size) + 9, last_mark_, "start");
  }

 private:
  static constexpr double kLeft = 46;
  static constexpr double kRight = 420;
  static constexpr double kTop = 24;
  static constexpr double kBottom = 228;

  static std::string number(double value) { return fmt::format("{:.1f}", value); }
  double x(uint64_t size) const {
    return kLeft + (std::log2(size) - first_) / (last_ - first_) * (kRight - kLeft);
  }
  double y(double value) const { return kBottom - value / top_ * (kBottom - kTop); }

  std::string points_of(const Curve& curve) const {
    std::string points;
    for (const auto& [size, value] : curve) points += fmt::format("{:.1f},{:.1f} ", x(size), y(value));
    return points;
  }

  void label(const std::string& text, double at_x, double at_y, const char* anchor) const {
    svg_.add("text", text).set("x", number(at_x)).set("y", number(at_y)).set("text-anchor", anchor);
  }

  Element svg_;
  double first_ = 64;
  double last_ = 0;
  double top_ = 1;
  double last_mark_ = kBottom + 13;
};

void draw_usual(Plot& plot, const Jobs& jobs) {
  std::map<uint64_t, std::vector<double>> values;
  for (const Job* job : jobs) {
    for (const auto& [size, value] : curve_of(*job)) values[size].push_back(value);
  }
  Curve lowest;
  Curve median;
  Curve highest;
  for (const auto& [size, all] : values) {
    lowest[size] = std::ranges::min(all);
    median[size] = median_of(all);
    highest[size] = std::ranges::max(all);
  }
  plot.band(lowest, highest);
  plot.line(median, "median", "");
}

void add_chart(Element parent, const std::string& title, Jobs jobs, double tolerance) {
  constexpr size_t kMostOutliers = 6;
  const Element figure = parent.add("figure");
  figure.add("figcaption", title);
  Plot plot(figure, jobs, title);
  const Jobs outliers = take_outliers(jobs, tolerance);
  if (!jobs.empty()) {
    draw_usual(plot, jobs);
    figure.add("p", jobs.size() == 1
                        ? "Solid: " + brief_hostlist(jobs[0]->trial.nodes)
                        : fmt::format("Solid: the median of {} groups. Shaded: their range.", jobs.size()));
  }
  if (outliers.empty()) return;
  figure.add("p", fmt::format("Dashed: {}{}", count_of(outliers.size(), "outlier"),
                              outliers.size() > kMostOutliers ? ", of which these are the slowest" : ""));
  const Element list = figure.add("ol");
  for (size_t i = 0; i < std::min(outliers.size(), kMostOutliers); ++i) {
    plot.line(curve_of(*outliers[i]), "outlier", std::to_string(i + 1));
    list.add("li", fmt::format("{}: {} GB/s", brief_hostlist(outliers[i]->trial.nodes),
                               format_figure(top_figure(outliers[i]))));
  }
}

}  // namespace

void add_charts(Element parent, const Workflow& workflow) {
  constexpr size_t kMostCharts = 6;
  // Groups that fill an uplink together are slower by design.
  using Kind = std::tuple<size_t, size_t, std::optional<bool>, bool>;
  std::map<Kind, Jobs> kinds;
  for (const Job& job : workflow.jobs) {
    const Trial& trial = job.trial;
    if (job.result && job.result->workload_succeeded && trial.is_whole_workload() && !curve_of(job).empty())
      kinds[{trial.cohort, trial.nodes.size(), trial.mnnvl, trial.purpose.starts_with("saturation")}]
          .push_back(&job);
  }
  if (kinds.empty()) return;
  std::vector<std::pair<Kind, Jobs>> ordered(kinds.begin(), kinds.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& kind) { return kind.second.size(); });
  const Element charts = parent.add("div").set("class", "charts");
  for (size_t i = 0; i < std::min(ordered.size(), kMostCharts); ++i) {
    const auto& [cohort, size, mnnvl, saturating] = ordered[i].first;
    const auto& cohorts = workflow.spec.cohorts;
    add_chart(charts,
              fmt::format("Groups of {}{}{}{}", count_of(size, "node"),
                          cohorts.size() > 1 ? ", " + cohorts[cohort].gpu_model : "",
                          !mnnvl   ? ""
                          : *mnnvl ? ", NVLink on"
                                   : ", NVLink off",
                          saturating ? ", filling the uplinks" : ""),
              std::move(ordered[i].second),
              tolerance_in(workflow.spec, cohorts[cohort], kBusBandwidth, size));
  }
  if (ordered.size() > kMostCharts)
    parent.add("p", fmt::format("Not drawn: {} of group that ran less often.",
                                count_of(ordered.size() - kMostCharts, "kind")));
}

}  // namespace muster::html
