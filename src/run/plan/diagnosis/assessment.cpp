#include "run/plan/diagnosis/assessment.h"

#include <deque>
#include <set>
#include <tuple>

namespace muster::diagnosis {
namespace {

int size_to_retest(const Part& part, const Assessment& state) {
  int size = 0;
  bool passed_since = false;
  for (const Exposure& exposure : part.exposures) {
    const int own = state.samples[exposure.sample].size();
    if (state.sound(exposure.sample)) {
      passed_since = passed_since || own <= state.settings.small;
      continue;
    }
    size = size == 0 ? own : std::min(size, own);
    passed_since = false;
  }
  return passed_since && size > state.settings.small ? size : 0;
}

/// A large run can look sound only because its few peers were slow too, so it alone makes no fault
/// intermittent.
bool fails_every_small_run(const Part& part, const Assessment& state) {
  int failures = 0;
  for (const Exposure& exposure : part.exposures) {
    const int size = state.samples[exposure.sample].size();
    if (size == 1 || size > state.settings.small) continue;
    if (state.sound(exposure.sample)) return false;
    ++failures;
  }
  return part.kind == PartKind::kNode && failures > 1;
}

Case open_case(const Suspect& suspect, const Assessment& state) {
  const Settings& settings = state.settings;
  const std::vector<Exposure>& exposures = suspect.part.exposures;
  const auto last_failure = std::find_if(exposures.rbegin(), exposures.rend(), [&](const Exposure& exposure) {
    return !state.sound(exposure.sample);
  });
  Case one{.suspect = &suspect, .stays_away = last_failure - exposures.rbegin() >= settings.passes + 3};
  if (settings.thorough && !one.stays_away) one.size_to_retest = size_to_retest(suspect.part, state);
  const bool looks_steady = fails_every_small_run(suspect.part, state);
  // Hypotheses that differ only in the size of the loss stand together.
  std::map<std::tuple<Scope, int, Family>, double> kinds;
  for (const Hypothesis& hypothesis : suspect.hypotheses) {
    const bool in_full =
        hypothesis.chance == 1 || looks_steady || hypothesis.family.ending == Ending::kWrongData;
    const double thorough_share =
        hypothesis.chance > kPolicy.likely ? kPolicy.often_weight : kPolicy.seldom_weight;
    one.weight += hypothesis.probability * (in_full             ? 1
                                            : one.stays_away    ? 0
                                            : settings.thorough ? thorough_share
                                                                : kPolicy.flaky_weight);
    kinds[{hypothesis.scope, hypothesis.stress, hypothesis.family}] += hypothesis.probability;
  }
  one.best = &*std::ranges::max_element(suspect.hypotheses, {}, [&](const Hypothesis& hypothesis) {
    return std::pair(kinds[{hypothesis.scope, hypothesis.stress, hypothesis.family}], hypothesis.probability);
  });
  return one;
}

void find_what_shows(Assessment& state) {
  const Likelihood& likelihood = state.posterior.likelihood;
  const auto accounts_for = [&](const Case& one, const Exposure& exposure) {
    return likelihood.anomalous(exposure.sample) && one.best->reaches(exposure) &&
           likelihood.of(exposure.sample)[one.best->effect_in(one.part(), exposure)] > kModel.explains;
  };
  const auto is_excuse = [](const Case& one) {
    return one.probability() > (one.part().kind == PartKind::kSetup ? kPolicy.sure : kPolicy.likely) &&
           one.best->chance == 1;
  };
  std::vector<int> excuses(state.samples.size());
  for (const Case& one : state.cases) {
    for (const Exposure& exposure : one.part().exposures)
      excuses[exposure.sample] += is_excuse(one) && accounts_for(one, exposure) ? 1 : 0;
  }
  for (Case& one : state.cases) {
    std::set<int> rounds;
    for (const Exposure& exposure : one.part().exposures) {
      if (!accounts_for(one, exposure) || excuses[exposure.sample] > (is_excuse(one) ? 1 : 0)) continue;
      // A run that a slow part kept from ending does not say how slow it is.
      if (state.samples[exposure.sample].ending != one.best->family.ending) continue;
      one.shown.push_back(exposure.sample);
      rounds.insert(state.samples[exposure.sample].round);
    }
    // A switch looks just like several bad nodes under it until they have been paired in different ways.
    const PartKind kind = one.part().kind;
    const size_t needed = kind == PartKind::kLeaf || kind == PartKind::kClique ? 3 : 2;
    one.rounds = rounds.size();
    one.convicted = one.probability() >= state.settings.confidence && one.rounds >= needed &&
                    state.wanted_alone(one.part()).empty();
  }
}

void find_what_is_open(Assessment& state) {
  const double allowed = state.settings.doubt();
  double spent = 0;
  state.doubts.resize(state.samples.size());
  for (Case& one : state.cases) {
    if (one.convicted) {
      spent += 1 - one.probability();
      // Two hiccups that happen to be alike look just like a fault, and a third run is cheap beside a good
      // node.
      one.open = spent > allowed || (one.shown.size() < 3 && allowed < kPolicy.notable);
      continue;
    }
    for (const Exposure& exposure : one.part().exposures) {
      if (state.posterior.likelihood.anomalous(exposure.sample)) state.doubts[exposure.sample] += one.weight;
    }
  }
  for (Case& one : state.cases) {
    for (const Exposure& exposure : one.part().exposures) {
      const double doubt = state.doubts[exposure.sample];
      const double size = state.samples[exposure.sample].size();
      const double rivals = one.part().kind == PartKind::kPair ? size * size : size;
      if (!one.convicted && doubt > allowed && one.weight > doubt / (5 * rivals)) one.open = true;
    }
  }
}

void keep_records(Assessment& state) {
  for (int i = 0; i < std::ssize(state.samples); ++i) {
    const Sample& sample = state.samples[i];
    if (!state.is_own_traffic(sample)) continue;
    const bool spoilt = !state.sound(i) &&
                        (!sample.crossings.empty() ||
                         std::ranges::any_of(sample.nodes, [&](int node) { return state.nodes[node].out; }));
    for (const int node : sample.nodes) {
      PathRecord& record = state.nodes[node].on(sample.shape.path);
      ++(spoilt && !state.nodes[node].out ? record.spoilt : record.tries);
      if (sample.size() <= state.settings.small) ++record.small_runs;
      if (!state.sound(i)) continue;
      ++record.passes;
      ++(sample.size() > state.settings.small ? record.large_passes : record.small_passes);
    }
  }
}

void set_faults_apart(Assessment& state) {
  const auto take_out = [&](const std::string& name) {
    if (const auto found = state.layout.numbers.find(name); found != state.layout.numbers.end())
      state.nodes[found->second].out = true;
  };
  for (const std::string& name : state.evidence.lost_nodes) take_out(name);
  for (const Job& job : state.evidence.jobs) {
    if (!convicts_by_itself(job)) continue;
    for (const Culprit& culprit : job.result->culprits) take_out(culprit.node);
  }
  std::vector<const Part*> switches;
  for (const Case& one : state.cases) {
    const Part& part = one.part();
    if (one.convicted && (part.kind == PartKind::kNode || part.kind == PartKind::kPair))
      state.nodes[part.index].out = true;
    if (one.convicted && part.kind == PartKind::kPair) state.nodes[part.other].out = true;
    if (one.probability() > (one.best->chance == 1 ? kPolicy.likely : kPolicy.all_but_sure) &&
        (part.kind == PartKind::kUplink || part.kind == PartKind::kLeaf))
      switches.push_back(&part);
  }
  std::deque<Part> fenced;
  for (int over = 0; over < std::ssize(state.layout.switches); ++over) {
    if (state.settings.faulty_uplinks.contains(state.layout.switches[over].name))
      switches.push_back(&fenced.emplace_back(Part{PartKind::kUplink, over}));
  }
  const auto below = [&](const Part* part) { return state.layout.switches[part->index].nodes; };
  std::ranges::stable_sort(switches, std::greater(), [&](const Part* part) { return below(part).size(); });
  for (const Part* part : switches) {
    for (int node = below(part).begin; node < below(part).end; ++node) {
      state.nodes[node].island = part->index + 1;
      if (part->kind == PartKind::kLeaf) state.nodes[node].behind_fault = true;
    }
  }
}

}  // namespace

Assessment::Assessment(size_t cohort_index, const Layout& cohort_layout, const Settings& cohort_settings,
                       const Evidence& all_evidence)
    : Assessment(read_samples(all_evidence.jobs, cohort_index, cohort_layout, cohort_settings), cohort_layout,
                 cohort_settings, all_evidence, cohort_index) {}

Assessment::Assessment(std::vector<Sample> all_samples, const Layout& cohort_layout,
                       const Settings& cohort_settings, const Evidence& all_evidence,
                       std::optional<size_t> cohort_index)
    : cohort(cohort_index),
      layout(cohort_layout),
      settings(cohort_settings),
      evidence(all_evidence),
      samples(std::move(all_samples)),
      posterior(infer(samples, layout, settings)),
      nodes(layout.size()) {
  for (const Suspect& suspect : posterior.suspects) cases.push_back(open_case(suspect, *this));
  std::ranges::stable_sort(cases, std::greater(), &Case::probability);
  find_what_shows(*this);
  find_what_is_open(*this);
  set_faults_apart(*this);
  keep_records(*this);
}

bool Assessment::has_nvlink_peers(int node) const {
  return layout.clique_of[node] >= 0 &&
         std::ssize(layout.cliques[layout.clique_of[node]].nodes) >= settings.small;
}

bool Assessment::has_passed(int node) const {
  const NodeState& own = nodes[node];
  return own.on(layout.size() == 1 ? Path::kAlone : Path::kNetwork).passes > 0 &&
         (!has_nvlink_peers(node) || own.on(Path::kNvlink).passes > 0);
}

double Assessment::doubt_about(const Case& one) const {
  double doubt = one.weight;
  for (const Exposure& exposure : one.part().exposures) {
    if (one.best->reaches(exposure)) doubt = std::max(doubt, doubts[exposure.sample]);
  }
  return doubt;
}

std::vector<Nodes> Assessment::closing_groups() const {
  std::map<int, Nodes> islands;
  for (int node = 0; node < layout.size(); ++node) {
    const NodeState& state = nodes[node];
    if (!state.out && !state.behind_fault && has_passed(node)) islands[state.island].push_back(node);
  }
  std::vector<Nodes> groups;
  for (auto& [island, members] : islands) {
    if (std::ssize(members) >= settings.small) groups.push_back(std::move(members));
  }
  return groups;
}

Nodes Assessment::nodes_behind(const Part& part) const {
  if (part.kind == PartKind::kClique) return layout.cliques[part.index].nodes;
  Nodes below;
  const Range rack = part.kind == PartKind::kLeaf ? layout.switches[part.index].nodes : Range();
  for (int node = rack.begin; node < rack.end; ++node) below.push_back(node);
  return below;
}

Nodes Assessment::wanted_alone(const Part& part) const {
  constexpr ptrdiff_t kEnough = 3;
  Nodes waiting = nodes_behind(part);
  if (waiting.empty() || !settings.singles || !settings.on_gpus || !cohort) return {};
  std::erase_if(waiting, [&](int node) { return evidence.lost_nodes.contains(layout.names[node]); });
  ptrdiff_t passed = 0;
  bool any_failed = false;
  for (int i = 0; i < std::ssize(samples); ++i) {
    if (samples[i].size() > 1 || std::erase(waiting, samples[i].nodes[0]) == 0) continue;
    passed += sound(i) ? 1 : 0;
    any_failed = any_failed || !sound(i);
  }
  if (!any_failed) waiting.resize(std::clamp<ptrdiff_t>(kEnough - passed, 0, std::ssize(waiting)));
  return waiting;
}

int Assessment::latest_run_of(const Nodes& group) const {
  for (int i = static_cast<int>(samples.size()) - 1; i >= 0; --i) {
    if (samples[i].nodes.size() >= group.size() && job_of(i).trial.mnnvl != false &&
        std::ranges::includes(samples[i].nodes, group) && (sound(i) || samples[i].nodes == group))
      return i;
  }
  return -1;
}

}  // namespace muster::diagnosis
