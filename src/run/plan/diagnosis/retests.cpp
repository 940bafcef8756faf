// Each suspect runs again in a copy of the shape in which it failed, filled up with nodes that are not
// suspected.

#include <bit>

#include "run/plan/diagnosis/large_retest.h"

namespace muster::diagnosis {
namespace {

/// The path of the latest run that it may have caused to fail.
Path path_to_retest(const Case& one, const Assessment& state) {
  Path path = Path::kNetwork;
  for (const Exposure& exposure : one.part().exposures) {
    const Sample& sample = state.samples[exposure.sample];
    const bool preferred = one.shown.empty() || std::ranges::binary_search(one.shown, exposure.sample);
    if (preferred && state.posterior.likelihood.anomalous(exposure.sample) && one.best->reaches(exposure))
      path = std::min(sample.shape.path, Path::kNetwork);
  }
  return path;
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
      Nodes& group = gathering[{path, state.reach_of(node, path), rack}];
      group.push_back(node);
      if (std::ssize(group) == small) round.add(std::exchange(group, {}), path, kRetest);
    }
  }
  // With no partner at all, a node can still show whether it fails by itself.
  for (const auto& [node, path] : waiting) {
    if (state.nodes[node].on(Path::kAlone).tries == 0 && round.spare().size() > waiting.size())
      round.add({node}, Path::kAlone, kRetest);
  }
}

/// A slow run across an uplink may have met another flow, and so says little. Where a whole rack is
/// suspected, its likeliest node therefore takes its least likely one as a partner. `waiting` comes likeliest
/// first.
void pair_likeliest_within_racks(Round& round, std::vector<std::pair<int, Path>>& waiting) {
  const Assessment& state = round.state();
  std::map<int, double> probabilities;
  for (const Case& one : state.cases) {
    if (one.part().kind == PartKind::kNode) probabilities[one.part().index] = one.probability();
  }
  for (const auto& [node, path] : waiting) {
    const Range rack = state.layout.rack_of(node);
    const auto spare = round.spare().lower_bound(rack.begin);
    if (path != Path::kNetwork || state.settings.small != 2 || probabilities[node] < kPolicy.worth_pairing ||
        round.is_busy(node) || (spare != round.spare().end() && rack.holds(*spare)))
      continue;
    const auto partner = std::find_if(waiting.rbegin(), waiting.rend(), [&](const auto& other) {
      return rack.holds(other.first) && other.second == Path::kNetwork &&
             probabilities[other.first] < kPolicy.plausible && !round.is_busy(other.first);
    });
    if (partner != waiting.rend()) round.add({node, partner->first}, path, kRetest);
  }
  std::erase_if(waiting, [&](const auto& suspect) { return round.is_busy(suspect.first); });
}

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
  // In groups as large as the smallest that failed, the runs also tell about nodes that need that size.
  int size = state.layout.size();
  for (const Exposure& exposure : likeliest.exposures)
    size = std::min(size, state.samples[exposure.sample].size());
  for (const int node : order) round.reserve(node);
  // Once one pair stands out it runs by itself, and by turns apart, to show that neither node fails without
  // the other.
  if (pairs[0]->weight > total / 2) {
    const int small = state.settings.small;
    if (size > small || state.samples[likeliest.exposures.back().sample].round < state.samples.back().round) {
      round.add(round.fill({likeliest.index, likeliest.other}, path, small, false), path, kRetest);
      return;
    }
    for (const int node : {likeliest.index, likeliest.other})
      round.add(round.fill({node}, path, small), path, kRetest);
    return;
  }
  for (int groups = 0; groups < 4; ++groups) {
    std::set<int> group;
    double held = 0;
    for (const int node : order) {
      if (held >= total * kPolicy.substantial) break;
      if (round.is_busy(node) || !group.insert(node).second) continue;
      for (const auto& [other, weight] : partners[node]) held += group.contains(other) ? weight : 0;
    }
    if (held == 0 || !round.add(round.fill({group.begin(), group.end()}, path, size), path, kRetest)) return;
  }
}

/// Some of its nodes run alone, beside sound ones, and one with a partner from outside. The rest are left in
/// `small`, to be paired with each other.
void retest_switch(Round& round, const Part& part, std::vector<std::pair<int, Path>>& small) {
  const Assessment& state = round.state();
  const Nodes behind = state.nodes_behind(part);
  const bool leaf = part.kind == PartKind::kLeaf;
  int controls = 0;
  for (const int node : state.wanted_alone(part))
    controls += round.add({node}, Path::kAlone, kRetest) ? 1 : 0;
  Nodes spare;
  std::ranges::copy_if(behind, std::back_inserter(spare),
                       [&](int node) { return round.spare().contains(node); });
  for (const int node : behind) round.reserve(node);
  for (const int node : Nodes(round.spare().rbegin(), round.spare().rend())) {
    if (controls > 0 && !state.nodes[node].behind_fault && round.add({node}, Path::kAlone, kControl))
      --controls;
  }
  for (const int node : spare) small.emplace_back(node, leaf ? Path::kNetwork : Path::kNvlink);
  if (!leaf || spare.empty() || round.spare().empty()) return;
  const int outside = *round.spare().begin();
  if (round.add(round.fill({outside, spare.back()}, Path::kNetwork, state.settings.small), Path::kNetwork,
                kRetest))
    small.pop_back();
}

/// Runs across the other uplinks show how often a sound one is slow. `suspects` come likeliest first.
void cross_for_comparison(Round& round, const std::vector<const Case*>& suspects) {
  constexpr size_t kMostUplinks = 8;
  constexpr int kFlows = 3;
  if (std::ranges::none_of(suspects,
                           [](const Case* one) { return one->best->family.ending == Ending::kRan; }))
    return;
  const std::vector<SwitchSpan>& switches = round.state().layout.switches;
  std::vector<int> others;
  for (int over = 0; over < std::ssize(switches); ++over) {
    if (switches[over].tier == 0 && switches[over].uplink >= 0 &&
        switches[over].uplink != suspects[0]->part().index)
      others.push_back(over);
  }
  round.random().shuffle(others);
  others.resize(std::min(others.size(), kMostUplinks));
  for (const int over : others) round.cross(over, kFlows, kControl);
}

void cross_suspects(Round& round, const std::vector<const Case*>& uplinks) {
  constexpr size_t kEnoughSound = 6;
  const Assessment& state = round.state();
  // Only sound crossings tell an uplink from the design, and small switches have no room for both kinds.
  size_t sound = 0;
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    const Sample& sample = state.samples[i];
    if (state.sound(i) && !sample.crossings.empty() && state.is_own_traffic(sample) && !sample.shape.loaded())
      ++sound;
  }
  if (!uplinks.empty() && 2 * sound < std::min<size_t>(uplinks[0]->rounds, kEnoughSound))
    cross_for_comparison(round, uplinks);
  for (const Case* one : uplinks) round.cross(one->part().index, std::max(one->best->stress, 3), kRetest);
}

/// The open cases, by how they are retested.
struct OpenCases {
  explicit OpenCases(const Assessment& state) {
    for (const Case& one : state.cases) {
      if (!one.open) continue;
      const Part& part = one.part();
      // If so many partners have not told an uplink from its rivals, there are none that can.
      const bool exhausted =
          one.rounds >= (one.best->chance == 1 ? 6 : 8) && one.probability() < kPolicy.probable;
      if (part.kind == PartKind::kUplink && !exhausted && !needs_saturation(one, state))
        uplinks.push_back(&one);
      if (part.kind == PartKind::kPair) {
        pairs.push_back(&one);
        pairs_over_large += one.weight;
      }
      if (part.kind == PartKind::kLeaf || part.kind == PartKind::kClique) switches.push_back(&one);
      if (part.kind != PartKind::kNode || (state.nodes[part.index].out && !one.convicted)) continue;
      const Path path = path_to_retest(one, state);
      if (path == Path::kAlone ||
          (one.size_to_retest == 0 && chance_of_showing(one, state.settings.small) > kPolicy.substantial)) {
        small.emplace_back(part.index, path);
        if (one.weight > kPolicy.notable) not_to_fill_with.push_back(part.index);
      } else {
        const auto scale = std::bit_width(static_cast<unsigned>(size_needed(one) - 1));
        large[{scale, path, state.reach_of(part.index, path)}].push_back(&one);
        pairs_over_large -= 3 * one.weight;
      }
    }
  }

  std::vector<const Case*> uplinks;
  std::vector<const Case*> switches;
  std::vector<const Case*> pairs;
  std::vector<std::pair<int, Path>> small;
  Nodes not_to_fill_with;
  std::map<std::tuple<unsigned, Path, int>, std::vector<const Case*>> large;
  /// Both kinds of retest want the same nodes. Those for single nodes tell something about pairs too, so
  /// pairs are pursued only when they are far likelier.
  double pairs_over_large = 0;
};

}  // namespace

void add_uplink_retests(Round& round, const std::vector<const Case*>& uplinks) {
  cross_suspects(round, uplinks);
  cross_for_comparison(round, uplinks);
}

void add_retests(Round& round) {
  const Assessment& state = round.state();
  OpenCases open_cases(state);
  for (const int node : open_cases.not_to_fill_with) round.reserve(node);
  if (open_cases.pairs_over_large > 0) retest_pairs(round, open_cases.pairs);
  for (auto& [key, suspects] : open_cases.large) {
    std::erase_if(suspects, [&](const Case* one) { return round.is_busy(one->part().index); });
    for (const Case* one : suspects) round.reserve(one->part().index);
  }
  // Spare nodes and uplinks go to the weightier cases first.
  const auto retest_large = [&](double least_doubt) {
    for (auto& [key, suspects] : open_cases.large) {
      if (!suspects.empty() && state.doubt_about(*suspects[0]) >= least_doubt)
        retest_in_large_groups(round, std::get<Path>(key), std::exchange(suspects, {}));
    }
  };
  retest_large(kPolicy.substantial);
  for (const auto& [node, path] : open_cases.small) round.reserve(node);
  cross_suspects(round, open_cases.uplinks);
  pair_likeliest_within_racks(round, open_cases.small);
  for (const Case* one : open_cases.switches) retest_switch(round, one->part(), open_cases.small);
  retest_in_small_groups(round, open_cases.small);
  retest_large(0);
  cross_for_comparison(round, open_cases.uplinks);
}

}  // namespace muster::diagnosis
