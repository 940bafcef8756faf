#include "run/plan/preflight/readings.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "logs/metrics.h"
#include "run/plan/diagnosis/collisions.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/speed.h"

namespace muster::preflight {
namespace {

using diagnosis::Sample;
using diagnosis::Shape;

/// Within one host, a CPU's figure is only that of copying memory beside whatever else runs there.
bool speed_counts(const CheckList& check_list, const Job& job) {
  return job.result->workload_succeeded && (check_list.settings.on_gpus || job.trial.nodes.size() > 1);
}

double healthy_level(std::vector<double> figures, double margin) {
  return standard_among(kBusBandwidth, std::move(figures), 1 - std::exp(-margin)).healthy;
}

/// The healthy levels of each shape, one for each load on the uplinks. Only a group's first figure counts, or
/// those that are run again would set them.
class References {
 public:
  void add(const Shape& shape, double allowance, const Reading& reading, bool is_check) {
    Figures& known = shapes_[peers_of(shape)][allowance];
    if (!known.seen.insert(reading.job->trial.nodes).second) return;
    known.all.push_back(*reading.figure);
    if (is_check) known.of_checks.push_back(*reading.figure);
  }

  /// Adds the loss against other groups, if there are any. Once all have been added.
  void compare(const Shape& shape, double allowance, Reading& reading, double margin) {
    double plain_loss = 0;
    bool has_peers = false;
    for (auto& [their_allowance, known] : shapes_[peers_of(shape)]) {
      if (known.seen.size() == known.seen.count(reading.job->trial.nodes)) continue;
      if (!known.level)
        known.level = healthy_level(known.of_checks.size() > 2 ? known.of_checks : known.all, margin);
      const double loss = std::log(*known.level / *reading.figure);
      has_peers = true;
      plain_loss = std::max(plain_loss, loss);
      reading.loss = std::max(reading.loss.value_or(0), loss - std::max(0.0, allowance - their_allowance));
    }
    if (reading.job->passed() && reading.loss > margin) reading.grade = Reading::Grade::kBad;
    reading.vouches = has_peers && !reading.bad() && plain_loss <= margin;
  }

 private:
  struct Figures {
    std::set<Strings> seen;
    std::vector<double> all;
    std::vector<double> of_checks;
    std::optional<double> level;
  };

  /// Tiers cost a few percent, which is far below what counts here.
  static Shape peers_of(const Shape& shape) {
    return {.path = shape.path, .size = shape.size, .traffic = shape.traffic};
  }

  std::map<Shape, std::map<double, Figures>> shapes_;
};

/// The loss that a sound but oversubscribed uplink may cause.
double allowance_of(const Sample& sample, const diagnosis::Layout& layout) {
  double most = 1;
  for (const auto& [over, flows] : sample.crossings)
    most = std::max(most, static_cast<double>(flows) / layout.switches[over].quiet_flows());
  return std::log(most);
}

/// Flows that are hashed onto one cable cost up to a third. An uplink that was full, or that muster does not
/// know of, may cost far more.
double design_loss_of(int sample, const diagnosis::Assessment& state) {
  const Sample& own = state.samples[sample];
  const bool unknown_path = state.layout.unplaced.holds(own.nodes[0]);
  return unknown_path || own.shape.loaded() || state.posterior.collided[sample] ? std::log(kDesignLoss)
                                                                                : diagnosis::kUsualCollision;
}

/// Sets the figure, and the loss of the slowest part against the others of the same run.
void read_figures(Reading& reading, double margin) {
  std::vector<const Figure*> parts;
  std::vector<double> values;
  for (const Figure& figure : reading.job->result->observation.figures) {
    if (!(figure.value > 0) || !std::isfinite(figure.value)) continue;
    if (figure.metric == kBusBandwidth) reading.figure = figure.value;
    if (figure.metric != kGemmFlops && figure.metric != kGroupBandwidth) continue;
    parts.push_back(&figure);
    values.push_back(figure.value);
  }
  if (!reading.figure && !values.empty()) reading.figure = std::ranges::min(values);
  if (values.size() < 2) return;
  const double level = healthy_level(values, margin);
  for (const Figure* part : parts) {
    if (std::log(level / part->value) > margin) reading.slow_parts.push_back(part->site.device);
  }
  if (!reading.slow_parts.empty()) reading.loss = std::log(level / std::ranges::min(values));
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
    if (!diagnosis::is_evidence(job) || job.result->outcome == Outcome::kCouldNotTest ||
        check_list.is_node_check(job.trial))
      continue;
    const bool all_to_all = check_list.workflow.cohorts[job.trial.cohort].traffic.test == "alltoall";
    Sample& sample = samples.emplace_back(read_sample(
        job, check_list.layout, {job.trial.mnnvl.value_or(check_list.settings.nvlink), all_to_all}));
    sample.shape.traffic = check_list.traffic_of(job.trial.cohort, job.trial.nodes);
    if (!speed_counts(check_list, job)) sample.figure.reset();
  }
  relate_overlapping_samples(samples, check_list.layout);
  return samples;
}

double stopping_loss(const diagnosis::Assessment& state) {
  // Every job waits for this verdict, so it allows about three times what a certification does.
  constexpr double kOnGpus = 0.2, kOnCpus = 0.4;
  const double tolerance = state.settings.on_gpus ? kOnGpus : kOnCpus;
  return std::max(-std::log(1 - tolerance), 3 * state.posterior.levels.noise);
}

std::vector<Reading> take_readings(const CheckList& check_list, const diagnosis::Assessment& state) {
  const double margin = stopping_loss(state);
  std::map<const Job*, Sample> samples;
  std::map<const Job*, double> design_losses;
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    samples[state.samples[i].job] = state.samples[i];
    design_losses[state.samples[i].job] = design_loss_of(i, state);
  }

  std::vector<Reading> readings;
  References references;
  for (const Job& job : state.evidence.jobs) {
    if (!job.result || (!diagnosis::is_evidence(job) && !diagnosis::convicts_by_itself(job))) continue;
    Reading& reading = readings.emplace_back(Reading{.job = &job, .design_loss = design_losses[&job]});
    if (!job.passed()) reading.grade = job.failed() ? Reading::Grade::kBad : Reading::Grade::kObstacle;
    if (speed_counts(check_list, job)) read_figures(reading, margin);
    if (!reading.figure) continue;
    Shape& shape = samples[&job].shape;
    shape.traffic = check_list.traffic_of(job.trial.cohort, job.trial.nodes);
    references.add(shape, allowance_of(samples[&job], check_list.layout), reading,
                   check_list.check_of(job.trial) != nullptr);
  }
  for (Reading& reading : readings) {
    const Sample& sample = samples[reading.job];
    if (reading.figure)
      references.compare(sample.shape, allowance_of(sample, check_list.layout), reading, margin);
  }
  return readings;
}

}  // namespace muster::preflight
