#include "run/plan/preflight/readings.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/statistics.h"
#include "diagnosis/collectives/collisions.h"
#include "logs/metrics.h"
#include "run/plan/diagnosis/findings.h"

namespace muster::preflight {
namespace {

using diagnosis::Sample;

double tolerated_loss(const diagnosis::Settings& settings) {
  // Every job waits for this verdict, so it allows about three times what a certification does.
  constexpr double kOnGpus = 0.2, kOnCpus = 0.4;
  return -std::log(1 - (settings.on_gpus ? kOnGpus : kOnCpus));
}

/// A run's GPUs, or the groups of its split.
struct Lanes {
  Lanes(const Job& job, const diagnosis::Settings& settings) {
    std::vector<const Figure*> lanes;
    for (const Figure& figure : job.result->observation.figures) {
      if ((figure.metric == kGemmFlops || figure.metric == kGroupBandwidth) && figure.value > 0 &&
          std::isfinite(figure.value))
        lanes.push_back(&figure);
    }
    if (lanes.empty()) return;
    const std::vector<double> values = each_of<double>(lanes, &Figure::value);
    const double share = std::exp(-tolerated_loss(settings));
    const double level = median_of(best_cluster(values, 1 - share, std::divides()));
    slowest = std::ranges::min(values);
    for (const Figure* lane : lanes) {
      if (lane->value < share * level) slow.push_back(lane->site.device);
    }
    if (!slow.empty()) loss = std::log(level / slowest);
  }

  double slowest = 0;
  /// Those that are far slower than the others, and the loss of the slowest.
  Strings slow;
  double loss = 0;
};

/// Flows that are hashed onto one cable cost up to a third. An uplink that was full, or that muster does not
/// know of, may cost far more.
double design_loss_of(int sample, const diagnosis::Assessment& state) {
  const Sample& own = state.samples[sample];
  const bool unknown_path = state.layout.unplaced.holds(own.nodes[0]);
  return unknown_path || own.shape.loaded() || state.posterior.collided[sample] ? std::log(kDesignLoss)
                                                                                : diagnosis::kUsualCollision;
}

void read_speed(const diagnosis::Assessment& state, int sample, bool has_peers, Reading& reading) {
  const Sample& own = state.samples[sample];
  const diagnosis::Deviation& deviation = state.posterior.levels.deviations[sample];
  reading.figure = std::exp(*own.figure);
  reading.design_loss = design_loss_of(sample, state);
  if (own.own_loss > 0) reading.slow_parts = Lanes(*reading.job, state.settings).slow;
  if (!has_peers && own.own_loss == 0) return;
  // A job suffers from a slow design too, and only oversubscription is expected of one.
  const bool by_design = state.posterior.by_design.contains(own.shape);
  const double unusual = by_design ? std::max(0.0, deviation.headroom - own.shape.overload()) : 0;
  reading.loss = std::max(0.0, deviation.loss + unusual);
  const double margin = stopping_loss(state);
  if (reading.job->passed() && reading.loss > margin && (by_design || !state.sound(sample)))
    reading.grade = Reading::Grade::kBad;
  reading.vouches = has_peers && !reading.bad() && deviation.loss + deviation.headroom <= margin;
}

}  // namespace

std::optional<double> Reading::slowdown() const {
  if (!slow()) return std::nullopt;
  return diagnosis::slowdown_of(*loss);
}

std::string Reading::describe() const {
  if (!slow()) return job->result->message;
  const std::vector<Figure>& figures = job->result->observation.figures;
  const bool is_bandwidth = std::ranges::find(figures, kBusBandwidth, &Figure::metric) != figures.end();
  return fmt::format("{:.0f}% slower than its peers, at {} {} against {}", 100 * (1 - std::exp(-*loss)),
                     format_figure(*figure), is_bandwidth ? "GB/s" : "TFLOP/s",
                     format_figure(*figure * std::exp(*loss)));
}

std::vector<Sample> samples_for(const CheckList& check_list, const Evidence& evidence) {
  std::vector<Sample> samples;
  for (const Job& job : evidence.jobs) {
    if (!diagnosis::is_evidence(job) || job.result->outcome == Outcome::kCouldNotTest) continue;
    const std::string& test = check_list.workflow.cohorts[job.trial.cohort].traffic.test;
    Sample sample =
        read_sample(evidence.jobs, job, check_list.layout, check_list.settings, test == "alltoall");
    sample.shape.traffic = check_list.traffic_of(job.trial.cohort, job.trial.nodes);
    sample.computes = test == "gemm";
    const Lanes lanes(job, check_list.settings);
    if (sample.computes && job.result->workload_succeeded && lanes.slowest > 0) {
      sample.figure = std::log(lanes.slowest);
      sample.metric = kGemmFlops;
    }
    if (sample.figure) sample.own_loss = lanes.loss;
    // What stops on one node alone needs no locating.
    if (sample.figure || !check_list.is_node_check(job.trial)) samples.push_back(std::move(sample));
  }
  relate_overlapping_samples(samples, check_list.layout);
  return samples;
}

double stopping_loss(const diagnosis::Assessment& state) {
  return std::max(tolerated_loss(state.settings), 3 * state.posterior.levels.noise);
}

std::vector<Reading> take_readings(const diagnosis::Assessment& state) {
  const auto kind_of = [](const Sample& one) {
    return std::tuple(one.shape.traffic, one.shape.path, one.shape.size);
  };
  // A group that is run again is no peer of its own.
  std::map<std::tuple<int, diagnosis::Path, int>, std::set<diagnosis::Nodes>> groups;
  for (const Sample& sample : state.samples) {
    if (sample.figure && groups[kind_of(sample)].size() < 2) groups[kind_of(sample)].insert(sample.nodes);
  }
  std::vector<Reading> readings;
  int next = 0;
  for (const Job& job : state.evidence.jobs) {
    if (!job.result || (!diagnosis::is_evidence(job) && !diagnosis::convicts_by_itself(job))) continue;
    Reading& reading = readings.emplace_back(Reading{.job = &job});
    if (!job.passed()) reading.grade = job.failed() ? Reading::Grade::kBad : Reading::Grade::kObstacle;
    if (next == std::ssize(state.samples) || &state.job_of(next) != &job) continue;
    const Sample& sample = state.samples[next];
    if (sample.figure) read_speed(state, next, groups[kind_of(sample)].size() > 1, reading);
    ++next;
  }
  return readings;
}

}  // namespace muster::preflight
