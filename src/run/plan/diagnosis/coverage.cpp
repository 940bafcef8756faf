// What is run although nothing is suspected: every path in small groups and then in large ones.

#include "run/plan/diagnosis/round.h"

namespace muster::diagnosis {
namespace {

/// With fewer nodes there are not enough large groups to compare with each other.
constexpr int kFewNodes = 12;

/// Among few nodes a second partner makes sure that a node is not only compared with itself.
int partners_needed(int nodes) { return nodes > 2 && nodes < kFewNodes ? 2 : 1; }

/// A node that keeps failing with nothing to explain it is given up on.
bool still_needs(const PathRecord& record, int wanted) {
  return record.passes < wanted && record.tries < wanted + 2 && record.spoilt < wanted + 6;
}

/// The spare nodes that are `wanted`, by rack or by clique.
template <class Wanted>
std::vector<Nodes> spare_by_domain(const Round& round, Path path, Wanted wanted) {
  const Assessment& state = round.state();
  std::map<int, Nodes> domains;
  for (const int node : round.spare()) {
    if ((path != Path::kNvlink || state.has_nvlink_peers(node)) && wanted(state.nodes[node].on(path)))
      domains[path == Path::kNvlink ? state.layout.clique_of[node] : state.layout.rack_of(node).begin]
          .push_back(node);
  }
  std::vector<Nodes> listed;
  listed.reserve(domains.size());
  for (auto& [key, nodes] : domains) listed.push_back(std::move(nodes));
  return listed;
}

template <class Wanted>
void add_small_groups(Round& round, Path path, Wanted wanted) {
  const Assessment& state = round.state();
  const int small = state.settings.small;
  Nodes left_over;
  for (Nodes& nodes : spare_by_domain(round, path, wanted)) {
    // Where switches are unknown, neighbours by name stay together, though not always the same ones.
    if (path == Path::kNetwork && state.layout.unplaced.holds(nodes[0])) {
      std::ranges::rotate(nodes, nodes.begin() + state.nodes[nodes[0]].on(path).tries % std::ssize(nodes));
    } else {
      round.random().shuffle(nodes);
    }
    // An odd one out should be one that has run before.
    std::ranges::stable_sort(nodes, {}, [&](int node) { return state.nodes[node].on(path).tries; });
    auto at = nodes.begin();
    for (; nodes.end() - at >= small; at += small) round.add({at, at + small}, path, kScreening);
    left_over.insert(left_over.end(), at, nodes.end());
  }
  for (const int node : left_over) {
    if (!round.is_busy(node)) round.add(round.fill({node}, path, small), path, kScreening);
  }
}

/// A rack or a clique to a group. Large racks are cut, and small ones are joined.
template <class Wanted>
void add_large_groups(Round& round, Path path, Wanted wanted) {
  constexpr int kUsualSize = 16;
  const Assessment& state = round.state();
  const int usual = std::max(std::min(kUsualSize, state.layout.size() / 3), 2 * state.settings.small);
  const auto add = [&](const Nodes& group) {
    if (std::ssize(group) > state.settings.small) round.add(group, path, kScreening);
  };
  Nodes joined;
  for (const Nodes& nodes : spare_by_domain(round, path, wanted)) {
    const int rack = state.layout.rack_of(nodes[0]).size();
    if (path == Path::kNetwork && 2 * rack < usual) {
      if (!joined.empty() && state.nodes[joined[0]].island != state.nodes[nodes[0]].island)
        add(std::exchange(joined, {}));
      joined.insert(joined.end(), nodes.begin(), nodes.end());
      if (std::ssize(joined) >= usual) add(std::exchange(joined, {}));
      continue;
    }
    const bool whole = path == Path::kNvlink || (rack <= 2 * kUsualSize && 2 * rack <= state.layout.size());
    const ptrdiff_t groups = whole ? 1 : std::max<ptrdiff_t>(1, std::ssize(nodes) / usual);
    for (ptrdiff_t i = 0; i < groups; ++i)
      add({nodes.begin() + std::ssize(nodes) * i / groups,
           nodes.begin() + std::ssize(nodes) * (i + 1) / groups});
  }
  add(joined);
}

bool has_run_large(const Assessment& state, Path path) {
  return std::ranges::any_of(state.samples, [&](const Sample& sample) {
    return sample.shape.path == path && sample.size() > state.settings.small;
  });
}

bool lacks_large_pass(const PathRecord& record) { return record.passes > 0 && record.large_passes == 0; }

/// Sound groups beside the suspects' show what the round itself was like.
void add_controls(Round& round) {
  const Assessment& state = round.state();
  const auto add_some = [&](Path path, int size, int count) {
    Nodes spare(round.spare().begin(), round.spare().end());
    if (path == Path::kAlone) std::ranges::reverse(spare);
    for (const int node : spare) {
      if (count <= 0 || round.is_busy(node) || state.nodes[node].on(Path::kNetwork).passes == 0) continue;
      if (round.add(round.fill({node}, path, size, false), path, kControl)) --count;
    }
  };
  if (!state.settings.on_gpus) {
    // Ahead of the large groups, they must leave those enough nodes, or the round would hold nothing else.
    const int room = static_cast<int>(round.spare().size()) / (3 * state.settings.small);
    const int count = round.empty() ? std::min(4, room) : 4;
    add_some(Path::kNetwork, state.settings.small, state.layout.size() < kFewNodes ? kFewNodes : count);
    return;
  }
  // Running a faulty node alone tells its GPUs from its links, given sound nodes to hold it against.
  const bool node_at_fault = std::ranges::any_of(state.cases, [](const Case& one) {
    return one.part().kind == PartKind::kNode && (one.open || one.convicted) &&
           one.probability() > kPolicy.notable && one.best->borne == 0;
  });
  const auto alone = std::ranges::count_if(state.samples, [&](const Sample& sample) {
    return sample.size() == 1 && state.job_of(sample).trial.purpose != kRetest;
  });
  if (node_at_fault && state.settings.singles) add_some(Path::kAlone, 1, 2 - static_cast<int>(alone));
}

}  // namespace

void add_crossings(Round& round) {
  constexpr int kFlows = 4;
  constexpr int kMostWithoutPass = 8;
  const Assessment& state = round.state();
  const std::vector<SwitchSpan>& switches = state.layout.switches;
  std::vector<PathRecord> records(switches.size());
  std::vector<int> latest_round(switches.size(), -1);
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    if (state.settings.follows_up && state.samples[i].size() > state.settings.small) continue;
    // A full uplink may hide its fault behind the design.
    if (!state.is_own_traffic(state.samples[i]) || (!state.cohort && state.samples[i].shape.loaded()))
      continue;
    for (const Crossing& crossing : state.samples[i].crossings) {
      records[crossing.over].small_runs += 1;
      records[crossing.over].passes += state.sound(i) ? 1 : 0;
      if (std::exchange(latest_round[crossing.over], state.samples[i].round) != state.samples[i].round)
        ++records[crossing.over].tries;
    }
  }
  for (int tier = state.layout.tiers - 1; tier >= 0; --tier) {
    // One pair at a time for each, so that no switch is left with only full ones to pair with.
    for (int flows = 1; flows <= kFlows; ++flows) {
      for (int over = 0; over < std::ssize(switches); ++over) {
        const SwitchSpan& one = switches[over];
        const bool suspected = state.nodes[one.nodes.begin].island == one.uplink + 1;
        const PathRecord& record = records[over];
        // A few slow crossings raise little suspicion, since flows collide, and yet prove nothing.
        const bool may_retry = record.tries <= state.settings.passes ||
                               (record.passes == 0 && record.small_runs < kMostWithoutPass);
        if (one.tier == tier && one.uplink >= 0 && !suspected && record.passes < state.settings.passes &&
            may_retry)
          round.cross(over, std::min(flows, one.quiet_flows()), kScreening);
      }
    }
  }
}

void add_pairs_within_racks(Round& round) {
  add_small_groups(round, Path::kNetwork, [](const PathRecord& record) { return still_needs(record, 1); });
}

void add_coverage(Round& round) {
  const Assessment& state = round.state();
  const int nodes = state.layout.size();
  const int passes = state.settings.passes;
  // In a tiny cluster nearly every pair holds the faulty node.
  for (int node = 0; node < nodes && nodes <= 3; ++node) {
    const PathRecord& record = state.nodes[node].on(Path::kAlone);
    if (round.spare().contains(node) && still_needs(record, nodes == 1 ? passes : 1))
      round.add({node}, Path::kAlone, kScreening);
  }
  if (!state.settings.cables_proven) add_crossings(round);
  const auto wants_large = [&](Path path) {
    return nodes >= kFewNodes && !has_run_large(state, path) &&
           (path != Path::kNetwork || !state.settings.cables_proven);
  };
  const int small_passes = partners_needed(nodes);
  for (const Path path : {Path::kNetwork, Path::kNvlink}) {
    add_small_groups(round, path,
                     [&](const PathRecord& record) { return still_needs(record, small_passes); });
  }
  if (!round.empty() || wants_large(Path::kNetwork)) add_controls(round);
  for (const Path path : {Path::kNvlink, Path::kNetwork}) {
    const auto lacks_passes = [&](const PathRecord& record) {
      // An intermittent fault shows just once in the usual runs far more often than never.
      const int further = state.settings.thorough && record.tries > record.passes ? 1 : 0;
      return record.passes > 0 && still_needs(record, passes + further);
    };
    if (wants_large(path)) add_large_groups(round, path, lacks_large_pass);
    if (nodes >= kFewNodes) add_large_groups(round, path, lacks_passes);
    add_small_groups(round, path, lacks_passes);
  }
}

void add_references(Round& round) {
  const Assessment& state = round.state();
  Scope taken = 0;
  bool crossed = false;
  for (const Sample& sample : state.samples) {
    if (!state.job_of(sample).trial.is_users()) continue;
    taken |= sample.shape.path == Path::kMixed ? kEveryPath : only(sample.shape.path);
    crossed = crossed || (!sample.crossings.empty() && sample.size() > state.settings.small);
  }
  if (crossed) add_crossings(round);
  const int wanted = std::max(partners_needed(state.layout.size()), state.settings.passes);
  for (const Path path : {Path::kNetwork, Path::kNvlink}) {
    if ((taken & only(path)) == 0) continue;
    add_small_groups(round, path, [&](const PathRecord& record) {
      return record.small_passes < wanted && record.small_runs < wanted + 2;
    });
  }
  if (!round.empty()) add_controls(round);
}

void add_extras(Round& round) {
  for (const Path path : {Path::kNvlink, Path::kNetwork}) {
    if (round.state().layout.size() >= kFewNodes) add_large_groups(round, path, lacks_large_pass);
  }
}

}  // namespace muster::diagnosis
