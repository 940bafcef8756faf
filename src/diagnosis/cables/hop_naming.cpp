#include "diagnosis/cables/hop_naming.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace muster::diagnosis {
namespace {

/// How many pairs of `items` have the same key.
double pairs_alike(const auto& items, auto key_of) {
  std::map<decltype(key_of(items[0])), double> seen;
  double pairs = 0;
  for (const auto& item : items) pairs += seen[key_of(item)]++;
  return pairs;
}

}  // namespace

HopNaming::HopNaming(const CableGraph& graph)
    : graph_(graph), has_several_(graph.switches().size()), neighbours_(graph.endpoints().size()) {
  std::iota(neighbours_.begin(), neighbours_.end(), 0);
  for (const CableGraph::Junction& junction : graph.switches()) {
    has_choice_.push_back(std::ranges::any_of(junction.uplinks, [&](int cable) {
      return graph.cables()[cable].upper != graph.cables()[junction.uplinks[0]].upper;
    }));
  }
}

int HopNaming::leaf_group(int endpoint) const {
  while (neighbours_[endpoint] != endpoint) endpoint = neighbours_[endpoint];
  return endpoint;
}

bool HopNaming::is_second_answer(int key, Ipv4 address) {
  return address != 0 && answers_.try_emplace(key, address).first->second != address;
}

void HopNaming::learn_with_plan(const Trace& trace) {
  int before = -1;
  for (const Ipv4 hop : trace.hops.subspan(std::min<size_t>(1, trace.hops.size()))) {
    const PartId into = graph_.part_into(hop);
    const int at = into == kNoPart ? -1 : graph_.head_of(into);
    if (before >= 0 && at >= 0 && into == CableGraph::downwards(into / 2) && has_choice_[at])
      ++(graph_.tail_of(into) == before ? fitting_ : unfitting_);
    before = at;
    if (at >= 0 && graph_.cables()[into / 2].parallel && !has_several_[at])
      has_several_[at] = is_second_answer(at, hop);
  }
}

void HopNaming::learn(const Trace& trace) {
  constexpr size_t kEnoughDescents = 100'000;
  if (std::exchange(sender_, trace.from) != trace.from) answers_.clear();
  if (graph_.leaf_of(trace.from) >= 0 && graph_.leaf_of(trace.to) >= 0) return learn_with_plan(trace);
  const std::span<const Ipv4> hops = trace.hops;
  if (!trace.arrived || hops.empty()) return;
  longest_ = std::max(longest_, hops.size());
  last_hops_vary_ = last_hops_vary_ || is_second_answer(-1 - trace.to, hops.back());
  const auto [low, high] = std::minmax({leaf_group(trace.from), leaf_group(trace.to)});
  if (hops.size() == 1) neighbours_[high] = low;
  if (hops.size() > 2 && hops.back() != 0 && hops[hops.size() - 2] != 0 && descents_.size() < kEnoughDescents)
    descents_.push_back({trace.from, trace.to, hops.back(), hops[hops.size() - 2]});
}

bool HopNaming::names_ports(int number) const {
  // A few cables that differ from the plan stay below this, and by chance at most half of the hops fit.
  constexpr int kFittingPerUnfitting = 3;
  return has_several_[number] && fitting_ > kFittingPerUnfitting * unfitting_;
}

/// A port of a leaf is reached from one spine only. So flows between two leaves that came in by the same port
/// agree on the hop before at least twice as often as others, if there are two spines.
bool HopNaming::last_hop_follows_previous() const {
  constexpr double kTimesAsOften = 1.4;
  std::vector<Descent> all = descents_;
  for (Descent& one : all) one = {leaf_group(one.from), leaf_group(one.to), one.last, one.previous};
  const double by_leaves = pairs_alike(all, [](const Descent& one) { return Descent{one.from, one.to}; });
  const double by_last = pairs_alike(all, [](const Descent& one) {
    return Descent{one.from, one.to, one.last};
  });
  const double by_previous = pairs_alike(all, [](const Descent& one) {
    return Descent{one.from, one.to, 0, one.previous};
  });
  const double by_both = pairs_alike(all, [](const Descent& one) { return one; });
  return by_both * by_leaves > kTimesAsOften * by_previous * by_last;
}

HopNaming::Answers HopNaming::answers() const {
  if (!verdict_)
    verdict_ = !last_hops_vary_              ? Answers::kSwitches
               : last_hop_follows_previous() ? Answers::kPorts
                                             : Answers::kUnknown;
  return *verdict_;
}

}  // namespace muster::diagnosis
