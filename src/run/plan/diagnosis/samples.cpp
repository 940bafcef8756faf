#include "run/plan/diagnosis/samples.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "logs/metrics.h"

namespace muster::diagnosis {
namespace {

Path path_of(bool nvlink, const Nodes& nodes, const Layout& layout) {
  if (nodes.size() == 1) return Path::kAlone;
  if (!nvlink) return Path::kNetwork;
  const int first = layout.clique_of[nodes[0]];
  const bool one_clique =
      std::ranges::all_of(nodes, [&](int node) { return layout.clique_of[node] == first; });
  return one_clique && first >= 0 ? Path::kNvlink : Path::kMixed;
}

int rounded_size(int size) {
  constexpr double kStepsPerDoubling = 6;
  if (size <= 20) return size;
  return static_cast<int>(std::exp2(std::round(std::log2(size) * kStepsPerDoubling) / kStepsPerDoubling));
}

/// Once its crossings hold all that went through them.
void note_loads(Sample& sample, const Layout& layout) {
  const auto weight = [](const Load& load) {
    return std::pair(load.flows / std::max(1.0, static_cast<double>(load.fitted)), load.flows);
  };
  for (const Crossing& crossing : sample.crossings) {
    const SwitchSpan& over = layout.switches[crossing.over];
    const Load load{crossing.flows, over.fitted};
    Load& heaviest = sample.shape.loads.at(std::min<size_t>(over.tier, sample.shape.loads.size() - 1));
    if (crossing.flows > over.quiet_flows() && weight(load) > weight(heaviest)) heaviest = load;
  }
}

/// Replaces each crossing's own flows by those of the whole round.
void add_up_flows(std::span<Sample> round, const Layout& layout) {
  std::vector<int> flows(layout.switches.size());
  for (const Sample& sample : round) {
    for (const Crossing& crossing : sample.crossings) flows[crossing.over] += crossing.flows;
  }
  for (Sample& sample : round) {
    for (Crossing& crossing : sample.crossings) crossing.flows = flows[crossing.over];
    note_loads(sample, layout);
  }
}

/// From its start until its end, and never empty.
std::pair<Time, Time> span_of(const Sample& sample) {
  const JobResult& result = *sample.job->result;
  return {result.started, std::max(result.ended, result.started + Duration(1))};
}

/// From 0, without gaps.
void number_rounds(std::span<Sample> samples) {
  int round = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i > 0 && samples[i].job->round != samples[i - 1].job->round) ++round;
    samples[i].round = round;
  }
}

}  // namespace

bool convicts_by_itself(const Job& job) {
  if (!job.failed() || job.result->culprits.empty()) return false;
  const Reason reason = job.result->reason;
  return reason == Reason::kDeviceFault || reason == Reason::kWrongData || reason == Reason::kNodeUnhealthy;
}

bool is_evidence(const Job& job) {
  if (!job.result || !job.trial.test.empty() || convicts_by_itself(job)) return false;
  const Reason reason = job.result->reason;
  return !is_cut_short(reason) && reason != Reason::kAgentLost && reason != Reason::kNotReached;
}

Sample read_sample(const Job& job, const Layout& layout, TrafficPattern traffic) {
  const JobResult& result = *job.result;
  Sample sample{.job = &job, .missed = !result.violations.empty()};
  for (const std::string& name : job.trial.nodes) sample.nodes.push_back(layout.numbers.at(name));
  std::ranges::sort(sample.nodes);
  sample.shape = {path_of(traffic.nvlink, sample.nodes, layout), rounded_size(sample.size())};
  if ((only(sample.shape.path) & kThroughNics) != 0) {
    for (const auto& [over, below] : layout.crossed_by(sample.nodes)) {
      // A ring in rank order leaves each switch once.
      const int flows = traffic.all_to_all ? below * (sample.size() - below) / (sample.size() - 1) : 1;
      sample.crossings.push_back({over, flows});
      sample.shape.tiers = std::max(sample.shape.tiers, layout.switches[over].tier + 1);
    }
  }
  if (!result.workload_succeeded) {
    sample.ending = result.reason == Reason::kWrongData ? Ending::kWrongData : Ending::kStopped;
    for (const Culprit& culprit : result.culprits) {
      if (const auto found = layout.numbers.find(culprit.node); found != layout.numbers.end())
        sample.named.push_back(found->second);
    }
    return sample;
  }
  for (const std::string_view metric : {kBusBandwidth, kRailBandwidth, kTrainingFlops}) {
    for (const Figure& figure : result.observation.figures) {
      if (figure.metric != metric || !(figure.value > 0) || !std::isfinite(figure.value)) continue;
      sample.figure = std::min(std::log(figure.value), sample.figure.value_or(HUGE_VAL));
      sample.metric = metric;
    }
    if (sample.figure) break;
  }
  return sample;
}

void relate_samples(std::span<Sample> samples, const Layout& layout) {
  number_rounds(samples);
  for (auto first = samples.begin(); first != samples.end();) {
    const auto last = std::ranges::upper_bound(first, samples.end(), first->round, {}, &Sample::round);
    add_up_flows({first, last}, layout);
    first = last;
  }
}

void relate_overlapping_samples(std::span<Sample> samples, const Layout& layout) {
  // For each switch, its flows from each moment on.
  std::vector<std::map<Time, int>> flows(layout.switches.size());
  number_rounds(samples);
  for (const Sample& sample : samples) {
    const auto [start, end] = span_of(sample);
    for (const Crossing& crossing : sample.crossings) {
      flows[crossing.over][start] += crossing.flows;
      flows[crossing.over][end] -= crossing.flows;
    }
  }
  for (auto& changes : flows) {
    int sum = 0;
    for (auto& [moment, change] : changes) change = sum += change;
  }
  for (Sample& sample : samples) {
    const auto [start, end] = span_of(sample);
    for (Crossing& crossing : sample.crossings) {
      for (auto moment = flows[crossing.over].find(start); moment->first < end; ++moment)
        crossing.flows = std::max(crossing.flows, moment->second);
    }
    note_loads(sample, layout);
  }
}

std::vector<Sample> read_samples(std::span<const Job> jobs, size_t cohort, const Layout& layout,
                                 const Settings& settings) {
  std::vector<Sample> samples;
  for (const Job& job : jobs) {
    if (job.trial.cohort != cohort || !is_evidence(job)) continue;
    Sample& sample = samples.emplace_back(
        read_sample(job, layout, {job.trial.mnnvl.value_or(settings.nvlink), settings.all_to_all}));
    // Within one host a CPU's figure is that of whatever else runs there, and would pass for the network's
    // noise.
    if (!settings.on_gpus && sample.size() == 1) sample.figure.reset();
  }
  relate_samples(samples, layout);
  return samples;
}

}  // namespace muster::diagnosis
