#include "diagnosis/collectives/samples.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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
  return {sample.started, std::max(sample.ended, sample.started + Duration(1))};
}

/// From 0, without gaps.
void number_rounds(std::span<Sample> samples) {
  int round = -1;
  std::optional<int> latest;
  for (Sample& sample : samples) {
    if (std::exchange(latest, sample.round) != sample.round) ++round;
    sample.round = round;
  }
}

}  // namespace

double Shape::overload() const {
  double most = 1;
  for (const auto [flows, fitted] : loads) most = std::max(most, 1.0 * flows / quiet_flows_under(fitted));
  return std::log(most);
}

bool Shape::is_heavier_than(const Shape& other) const {
  Shape like = *this;
  like.loads = other.loads;
  return like == other && loads != other.loads &&
         std::ranges::equal(loads, other.loads, [](const Load& own, const Load& theirs) {
           return theirs.flows == 0 ||
                  (own.flows > 0 && own.flows * theirs.fitted >= theirs.flows * own.fitted);
         });
}

void place_sample(Sample& sample, const Layout& layout, bool nvlink) {
  std::ranges::sort(sample.nodes);
  sample.shape.path = path_of(nvlink, sample.nodes, layout);
  sample.shape.size = rounded_size(sample.size());
  if ((only(sample.shape.path) & kThroughNics) == 0) return;
  for (const auto& [over, below] : layout.crossed_by(sample.nodes)) {
    // A ring in rank order leaves each switch once.
    const int flows = sample.shape.all_to_all ? below * (sample.size() - below) / (sample.size() - 1) : 1;
    sample.crossings.push_back({over, flows});
    sample.shape.tiers = std::max(sample.shape.tiers, layout.switches[over].tier + 1);
  }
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
    sample.load_is_bound = true;
    note_loads(sample, layout);
  }
}

}  // namespace muster::diagnosis
