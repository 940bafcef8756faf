// Each suspect runs again in a copy of the shape in which it failed, filled up with nodes that are not
// suspected.

#include <bit>
#include <cmath>

#include "plan/diagnose/round.h"

namespace muster::diagnosis {
namespace {

constexpr const char* kRetest = "retest";

/// The path of the latest run that speaks against it.
Path path_to_retest(const Case& one, const Assessment& state) {
  Path path = Path::kNetwork;
  for (const Exposure& exposure : one.part().exposures) {
    const Sample& sample = state.samples[exposure.sample];
    const bool preferred = one.shown.empty() || std::ranges::binary_search(one.shown, exposure.sample);
    if (preferred && state.posterior.likelihood.anomalous(exposure.sample) &&
        one.best->reaches(exposure, state.samples))
      path = std::min(sample.shape.path, Path::kNetwork);
  }
  return path;
}

/// If the node is at fault, how likely it is that a group of `size` is large enough.
double chance_of_showing(const Case& one, int size) {
  double showing = 0;
  double total = 1e-300;
  for (const Hypothesis& hypothesis : one.suspect->hypotheses) {
    const auto beyond = [](int stress) { return share_needing_more(PartKind::kNode, stress); };
    const double share =
        (beyond(hypothesis.borne) - beyond(std::clamp(size, hypothesis.borne, hypothesis.stress))) /
        (beyond(hypothesis.borne) - beyond(hypothesis.stress));
    showing += hypothesis.probability * hypothesis.chance * share;
    total += hypothesis.probability * hypothesis.chance;
  }
  return showing / total;
}

/// Nodes that may share a group on `path` have the same answer.
int reach_of(int node, Path path, const Assessment& state) {
  return path == Path::kNvlink ? state.layout.clique_of[node] : state.nodes[node].island;
}

/// One suspect to a group. Where sound partners run out, suspects are paired with each other.
void retest_in_small_groups(Round& round, std::vector<std::pair<int, Path>> waiting) {
  const Assessment& state = round.state();
  const int small = state.settings.small;
  for (const bool leave_rack : {false, true}) {
    std::erase_if(waiting, [&](const std::pair<int, Path>& suspect) {
      const auto [node, path] = suspect;
      if (path == Path::kAlone) return round.add({node}, path, kRetest);
      return round.add(round.fill({node}, path, small, leave_rack), path, kRetest);
    });
  }
  round.random().shuffle(waiting);
  for (const bool leave_rack : {false, true}) {
    std::map<std::tuple<Path, int, int>, Nodes> gathering;
    for (const auto& [node, path] : waiting) {
      if (round.is_busy(node) || path == Path::kAlone) continue;
      const int rack = leave_rack || path == Path::kNvlink ? 0 : state.layout.rack_of(node).begin;
      Nodes& group = gathering[{path, reach_of(node, path, state), rack}];
      group.push_back(node);
      if (std::ssize(group) == small) round.add(std::exchange(group, {}), path, kRetest);
    }
  }
}

/// Suspects whose fault needs a large group, of which there can be only so many.
class LargeRetest {
 public:
  LargeRetest(Round& round, Path path, std::vector<const Case*> suspects)
      : round_(round), state_(round.state()), path_(path), suspects_(std::move(suspects)) {}

  void add() {
    const auto [size, groups] = best_shape();
    for (Nodes& group : deal(size, groups)) {
      group = round_.fill(group, path_, size);
      if (std::ssize(group) > suspects_[0]->best->borne) round_.add(group, path_, kRetest);
    }
  }

 private:
  /// Smaller groups tell more suspects apart, but may be too small to show the fault. Returns the size that
  /// is expected to tell most, and how many groups of it there can be.
  std::pair<int, int> best_shape() const {
    const int count = static_cast<int>(suspects_.size());
    const int reach = reach_of(suspects_[0]->part().index, path_, state_);
    const int pool = count + static_cast<int>(std::ranges::count_if(round_.spare(), [&](int node) {
                       return reach_of(node, path_, state_) == reach;
                     }));
    int failed_at = 0;
    std::map<int, int> ways_out;
    for (const Case* one : suspects_) {
      failed_at = std::max(failed_at, one->best->stress);
      const std::vector<int>& above = state_.layout.above[one->part().index];
      const bool limited = !above.empty() && path_ == Path::kNetwork;
      ways_out[limited ? above[0] : -1] = limited ? state_.layout.switches[above[0]].quiet_flows() : count;
    }
    int most_groups = 0;
    for (const auto& [leaf, flows] : ways_out) most_groups += flows;
    most_groups = std::min(most_groups, count);

    std::pair<int, int> best = {failed_at, 1};
    double most_told = 0;
    for (int shares = 1; pool / shares > state_.settings.small; shares += 1 + shares / 4) {
      const int size = std::min(failed_at, pool / shares);
      const int groups = std::min(pool / size, most_groups);
      const double parts = std::min(1.0 * count, count > groups * size ? 1.0 * count / size : groups);
      // A copy has peers, and settles whether the failure comes again.
      const double told =
          chance_of_showing(*suspects_[0], size) * (std::log2(parts) + 0.5) * (size == failed_at ? 1.15 : 1);
      if (told > most_told) {
        most_told = told;
        best = {size, groups};
      }
    }
    return best;
  }

  /// Gives the groups about equal shares of the suspicion, keeping neighbours together.
  std::vector<Nodes> deal(int size, int groups) {
    double left = 0;
    for (const Case* one : suspects_) left += one->weight;
    std::vector<Nodes> dealt;
    Nodes rest;
    for (const Case* one : suspects_) {
      const int free_groups = groups - static_cast<int>(dealt.size());
      if (rest.empty() && free_groups > 0 &&
          one->weight * free_groups > (free_groups > 1 ? left : left / 2)) {
        dealt.push_back({one->part().index});
        left -= one->weight;
      } else if (std::ssize(rest) < free_groups * size) {
        rest.push_back(one->part().index);
      }
    }
    std::ranges::sort(rest);
    const size_t shares = std::min(groups - dealt.size(), rest.size());
    for (size_t i = 0; i < shares; ++i) {
      dealt.emplace_back(rest.begin() + static_cast<ptrdiff_t>(rest.size() * i / shares),
                         rest.begin() + static_cast<ptrdiff_t>(rest.size() * (i + 1) / shares));
    }
    return dealt;
  }

  Round& round_;
  const Assessment& state_;
  Path path_;
  std::vector<const Case*> suspects_;
};

/// Gathers nodes at random until they hold half of the suspicion on pairs, which is the most that one run can
/// tell.
void retest_pairs(Round& round, const std::vector<const Case*>& pairs) {
  const Assessment& state = round.state();
  std::map<int, std::vector<std::pair<int, double>>> partners;
  double total = 0;
  for (const Case* one : pairs) {
    partners[one->part().index].emplace_back(one->part().other, one->weight);
    partners[one->part().other].emplace_back(one->part().index, one->weight);
    total += one->weight;
  }
  Nodes order;
  for (const auto& [node, others] : partners) order.push_back(node);
  round.random().shuffle(order);
  const Part& likeliest = pairs[0]->part();
  if (pairs[0]->weight > total / 8) order.insert(order.begin(), {likeliest.index, likeliest.other});
  const Path path = path_to_retest(*pairs[0], state);
  for (int groups = 0; groups < 4; ++groups) {
    std::set<int> group;
    double held = 0;
    for (const int node : order) {
      if (held >= total * 0.4) break;
      if (round.is_busy(node) || !group.insert(node).second) continue;
      for (const auto& [other, weight] : partners[node]) held += group.contains(other) ? weight : 0;
    }
    if (held == 0 ||
        !round.add(round.fill({group.begin(), group.end()}, path, state.settings.small), path, kRetest))
      return;
  }
}

void retest_uplink(Round& round, const Case& one) {
  const int quiet = round.state().layout.switches[one.part().index].quiet_flows();
  const int flows = std::max(one.best->stress, std::min(quiet, 3));
  round.cross(one.part().index, round.state().settings.saturate ? flows : std::min(flows, quiet), kRetest);
}

/// The open cases, by how they are retested.
struct Docket {
  explicit Docket(const Assessment& state) {
    for (const Case& one : state.cases) {
      if (!one.open) continue;
      const Part& part = one.part();
      if (part.kind == PartKind::kUplink) uplinks.push_back(&one);
      if (part.kind == PartKind::kPair) {
        pairs.push_back(&one);
        pairs_over_large += one.weight;
      }
      if (part.kind == PartKind::kLeaf || part.kind == PartKind::kClique) switches.push_back(&one);
      if (part.kind != PartKind::kNode || (state.nodes[part.index].out && !one.convicted)) continue;
      const Path path = path_to_retest(one, state);
      if (path == Path::kAlone || chance_of_showing(one, state.settings.small) > 0.3) {
        small.emplace_back(part.index, path);
      } else {
        const auto scale = std::bit_width(static_cast<unsigned>(one.best->stress - 1));
        large[{scale, path, reach_of(part.index, path, state)}].push_back(&one);
        pairs_over_large -= one.weight;
      }
    }
  }

  std::vector<const Case*> uplinks;
  std::vector<const Case*> switches;
  std::vector<const Case*> pairs;
  std::vector<std::pair<int, Path>> small;
  std::map<std::tuple<unsigned, Path, int>, std::vector<const Case*>> large;
  /// Both kinds of retest want the same nodes, so the one with more suspicion goes first.
  double pairs_over_large = 0;
};

}  // namespace

void add_retests(Round& round) {
  const Assessment& state = round.state();
  Docket docket(state);
  if (docket.pairs_over_large > 0) retest_pairs(round, docket.pairs);
  for (const auto& [node, path] : docket.small) round.reserve(node);
  for (const Case* one : docket.uplinks) retest_uplink(round, *one);
  for (auto& [key, suspects] : docket.large) {
    std::erase_if(suspects, [&](const Case* one) { return round.is_busy(one->part().index); });
    for (const Case* one : suspects) round.reserve(one->part().index);
  }
  for (const Case* one : docket.switches) {
    const bool leaf = one->part().kind == PartKind::kLeaf;
    const Range rack = leaf ? state.layout.switches[one->part().index].nodes : Range();
    Nodes below = leaf ? Nodes() : state.layout.cliques[one->part().index].nodes;
    for (int node = rack.begin; node < rack.end; ++node) below.push_back(node);
    for (const int node : below) {
      if (round.spare().contains(node))
        docket.small.emplace_back(node, leaf ? Path::kNetwork : Path::kNvlink);
      round.reserve(node);
    }
  }
  retest_in_small_groups(round, docket.small);
  for (auto& [key, suspects] : docket.large) {
    if (!suspects.empty()) LargeRetest(round, std::get<Path>(key), std::move(suspects)).add();
  }
}

}  // namespace muster::diagnosis
