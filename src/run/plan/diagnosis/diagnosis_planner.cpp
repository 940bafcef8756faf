#include "run/plan/diagnosis/diagnosis_planner.h"

#include <fmt/core.h>

#include <deque>

#include "run/plan/cables/cable_stage.h"
#include "run/plan/diagnosis/devices.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/diagnosis/shortfalls.h"
#include "run/plan/diagnosis/subject.h"
#include "run/plan/fleet_speed.h"
#include "run/plan/hints.h"
namespace muster {
namespace diagnosis {
namespace {

/// All cleared nodes run together, or as many as no faulty uplink parts.
void add_closing_runs(Round& round) {
  const Assessment& state = round.state();
  const std::map<int, Shortfall> shortfalls = find_shortfalls(state);
  for (const Nodes& group : state.closing_groups()) {
    const int latest = state.latest_run_of(group);
    if (latest < 0 || !state.sound(latest) || (shortfalls.contains(latest) && !state.settings.has_threshold))
      round.add(group, Path::kMixed, kClosing, true);
  }
  if (round.empty() || !state.settings.on_gpus) return;
  // The convicted nodes are idle meanwhile, and a run alone tells their GPUs from their links.
  for (const Case& one : state.cases) {
    if (one.convicted && one.part().kind == PartKind::kNode &&
        state.nodes[one.part().index].on(Path::kAlone).tries == 0)
      round.add({one.part().index}, Path::kAlone, kRetest);
  }
}

/// Whether the closing run will probably pass, and would then clear all that is still open, saving a round.
bool closing_would_settle(const Assessment& state) {
  constexpr double kPlainLoss = 0.25;
  const Likelihood& likelihood = state.posterior.likelihood;
  ptrdiff_t failures = 0;
  for (const Nodes& group : state.closing_groups()) {
    if (const int latest = state.latest_run_of(group); latest >= 0 && !state.sound(latest))
      failures = std::max(failures, std::ranges::count(state.samples, group, &Sample::nodes));
  }
  const bool has_failed = failures > 0;
  // One failure that points nowhere takes many rounds to trace, and one to be shown up as a hiccup.
  const auto stands_out = [](const Case& one) { return one.open && one.probability() > kPolicy.plausible; };
  if (failures == 1 && std::ranges::none_of(state.cases, stands_out)) return true;
  double risk = 0;
  for (const Case& one : state.cases) {
    if (!one.open || one.part().kind == PartKind::kSetup) continue;
    const Hypothesis& best = *one.best;
    const bool faint = likelihood.slows(best.effect) && likelihood.loss(best.effect) < kPlainLoss;
    const bool loaded = one.part().kind == PartKind::kUplink && best.stress > 1;
    if (!has_failed && (faint || loaded || (best.scope & only(Path::kNetwork)) == 0)) return false;
    risk += one.stays_away ? one.weight : one.probability();
  }
  return risk < (has_failed ? kPolicy.closing_risk_again : kPolicy.closing_risk);
}

std::vector<Trial> plan_round(const Assessment& state, const Workload& workload) {
  const auto plan = [&](auto&&... steps) {
    Round round(state);
    (steps(round), ...);
    return std::move(round).take();
  };
  const auto device_tests = [&](Round& round) { add_device_tests(round, workload); };
  const auto extras = [](Round& round) {
    if (!round.empty()) add_extras(round);
  };
  std::vector<Trial> trials;
  if (!state.settings.saturate && closing_would_settle(state) && plan(add_coverage, device_tests).empty())
    trials = plan(add_closing_runs);
  if (trials.empty()) trials = plan(add_retests, device_tests, add_coverage, extras);
  if (trials.empty()) trials = plan(add_saturation);
  if (trials.empty()) trials = plan(add_closing_runs);
  return trials;
}

class DiagnosisPlanner final : public Planner {
 public:
  DiagnosisPlanner(const WorkflowSpec& workflow, const Cluster& cluster)
      : workflow_(workflow), cluster_(cluster) {
    for (size_t cohort = 0; cohort < workflow.cohorts.size(); ++cohort) {
      subjects_.emplace_back(workflow, cohort, cluster);
      cables_.emplace_back(workflow, cohort, cluster);
    }
  }

  std::vector<Trial> next_round(const Evidence& evidence) const override {
    const auto has_rounds_left = [&](size_t cohort) {
      return rounds_of(evidence.jobs) < subjects_[cohort].settings_for(evidence).max_rounds;
    };
    // Cohorts share their uplinks, so their flows take turns.
    for (size_t cohort = 0; cohort < cables_.size(); ++cohort) {
      if (!has_rounds_left(cohort)) continue;
      if (std::vector<Trial> trials = cables_[cohort].before_collectives(evidence); !trials.empty())
        return trials;
    }
    std::vector<Trial> trials;
    for (size_t cohort = 0; cohort < subjects_.size(); ++cohort) {
      if (!has_rounds_left(cohort)) continue;
      const Premises premises = premises_of(cohort, evidence);
      const Evidence rest{evidence.jobs, premises.out};
      const Assessment state(cohort, subjects_[cohort].layout(), premises.settings, rest);
      for (Trial& trial : plan_round(state, workflow_.cohorts[cohort].workload))
        trials.push_back(std::move(trial));
    }
    for (size_t cohort = 0; cohort < cables_.size() && trials.empty(); ++cohort)
      trials = cables_[cohort].after_collectives(evidence);
    return trials;
  }

  Conclusion conclude(const Evidence& evidence) const override {
    Conclusion conclusion{.proven = Strings()};
    std::set<size_t> compared;
    for (size_t cohort = 0; cohort < subjects_.size(); ++cohort) {
      const auto [settings, out] = premises_of(cohort, evidence);
      const Evidence rest{evidence.jobs, out};
      const Assessment state(cohort, subjects_[cohort].layout(), settings, rest);
      const bool finished = plan_round(state, workflow_.cohorts[cohort].workload).empty();
      Conclusion own{.findings = list_findings(state)};
      add_doubts(state, finished, own);
      if (!finished && rounds_of(evidence.jobs) >= settings.max_rounds) {
        own.warnings.insert(
            own.warnings.begin(),
            fmt::format("the diagnosis had more to run when it reached its limit of {}; raise maxRounds",
                        count_of(settings.max_rounds, "round")));
      }
      if (!cables_[cohort].verdict(evidence).filled_uplinks &&
          left_uplinks_unloaded(state.layout, state.samples))
        own.caveats.emplace_back(kUplinksUnloaded);
      if (state.layout.size() > 2) compared.insert(cohort);
      conclusion.add(own);
      cables::merge_findings(cables_[cohort].verdict(evidence), cluster_, conclusion);
    }
    conclusion.add(judge_fleet_speed(workflow_, evidence.jobs, compared));
    if (workflow_.max_concurrent > 0 && !workflow_.cohorts.empty() &&
        workflow_.cohorts[0].settings.diagnosis.saturate_uplinks) {
      conclusion.warnings.emplace_back(
          "the uplinks were not filled, since maxConcurrent limits the jobs at once");
    }
    for (std::string& hint : hints_from_output(workflow_, evidence.jobs))
      conclusion.warnings.push_back(std::move(hint));
    return conclusion;
  }

  bool foreseeable() const override { return false; }
  bool times_out_by_peers() const override { return true; }

 private:
  /// What the collectives take as given.
  struct Premises {
    Settings settings;
    /// Nodes that are lost, or whose own cable is at fault.
    std::set<std::string> out;
  };

  Premises premises_of(size_t cohort, const Evidence& evidence) const {
    const cables::CableVerdict& known = cables_[cohort].verdict(evidence);
    Premises premises{subjects_[cohort].settings_for(evidence), evidence.lost_nodes};
    premises.settings.faulty_uplinks = known.faulty_uplinks;
    premises.settings.cables_proven = known.filled_uplinks;
    premises.settings.saturate = premises.settings.saturate && !known.filled_uplinks;
    for (const Finding& finding : known.conclusion.findings) {
      if (finding.kind == FindingKind::kNic) premises.out.insert(finding.name);
    }
    return premises;
  }

  const WorkflowSpec& workflow_;
  const Cluster& cluster_;
  std::vector<Subject> subjects_;
  std::deque<cables::CableStage> cables_;
};

}  // namespace
}  // namespace diagnosis

std::unique_ptr<Planner> make_diagnosis_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  return std::make_unique<diagnosis::DiagnosisPlanner>(workflow, cluster);
}

}  // namespace muster
