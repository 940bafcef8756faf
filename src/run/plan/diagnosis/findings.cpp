#include "run/plan/diagnosis/findings.h"

#include <fmt/core.h>

#include <cmath>

#include "logs/metrics.h"
#include "run/plan/attribution.h"
#include "run/plan/diagnosis/shortfalls.h"

namespace muster::diagnosis {
namespace {

/// A run that could not test blames no hardware, however often it happens on one node.
bool met_obstacle(const Job& job) {
  return !job.result->workload_succeeded && job.result->outcome == Outcome::kCouldNotTest;
}

/// A node's GPUs and host are in every run; its links only in some.
FindingKind kind_of_node(const Case& one) {
  std::map<Scope, double> shares;
  for (const Hypothesis& hypothesis : one.suspect->hypotheses)
    shares[hypothesis.scope] += hypothesis.probability;
  if (shares[only(Path::kNvlink)] > kPolicy.probable) return FindingKind::kNvlink;
  // A fault that needs large groups would not show alone, wherever it is.
  // An intermittent fault may have missed the node's runs alone by chance.
  const double enough = one.best->chance < 1 ? kPolicy.probable : kPolicy.clear;
  return shares[kThroughNics] > enough && one.best->borne < 2 ? FindingKind::kNic : FindingKind::kNode;
}

class FindingWriter {
 public:
  FindingWriter(const Assessment& state, const Case& one) : state_(state), case_(one) {}

  /// With no name yet. Nothing if what it shows is no fault.
  std::optional<Finding> write() const {
    std::vector<int> evidence = case_.shown;
    const size_t obstacles = std::erase_if(evidence, [&](int i) { return met_obstacle(state_.job_of(i)); });
    if (obstacles >= evidence.size()) return std::nullopt;
    const Sample& example = state_.samples[*std::ranges::min_element(
        evidence, {}, [&](int i) { return std::pair(state_.samples[i].size(), -i); })];
    const JobResult& result = *state_.job_of(example).result;
    Finding finding{.reason = result.reason, .confidence = std::floor(case_.probability() * 1e4) / 1e4};
    finding.confidence = std::min(finding.confidence, kPolicy.highest_confidence);
    for (const int i : evidence) finding.jobs.push_back(state_.job_of(i).name);
    finding.intermittent = case_.best->chance < 1;
    if (example.ending != Ending::kRan) {
      finding.message = fmt::format("{}: {}", how_often(), result.message);
      return finding;
    }
    std::vector<double> losses;
    losses.reserve(case_.shown.size());
    for (const int i : case_.shown) losses.push_back(state_.posterior.levels.deviations[i].loss);
    std::ranges::sort(losses);
    const double loss = losses[losses.size() / 2];
    if (loss < state_.layout.least_fault && !example.missed) return std::nullopt;
    finding.slowdown = slowdown_of(loss);
    finding.expected = expected_of(state_, static_cast<int>(&example - state_.samples.data()));
    if (!example.missed) finding.reason = Reason::kSlow;
    finding.message =
        fmt::format("{:.0f}% slower than its peers {}, such as {} {} against {}", 100 * *finding.slowdown,
                    how_often(), format_figure(std::exp(*example.figure)), find_metric(example.metric)->unit,
                    format_figure(finding.expected->healthy));
    if (example.missed) finding.message += "; " + result.message;
    return finding;
  }

 private:
  std::string how_often() const {
    const Hypothesis& best = *case_.best;
    size_t runs = 0;
    size_t failed = 0;
    for (const Exposure& exposure : case_.part().exposures) {
      if (!best.reaches(exposure)) continue;
      ++runs;
      failed += state_.sound(exposure.sample) ? 0 : 1;
    }
    std::string text =
        fmt::format("in {} of {}", std::max(failed, case_.shown.size()), count_of(runs, "run"));
    if (best.borne > 0 && case_.part().kind == PartKind::kUplink) {
      text += fmt::format(" with {} or more groups across it at once, though not with {}", best.stress,
                          best.borne);
    } else if (best.borne > 1) {
      text += fmt::format(" of {} or more nodes, though not of {}", best.stress, best.borne);
    }
    return text;
  }

  const Assessment& state_;
  const Case& case_;
};

/// The kind of part, and the names of those that it may be.
std::pair<FindingKind, Strings> identify(const Case& one, const Layout& layout) {
  const Part& part = one.part();
  switch (part.kind) {
    case PartKind::kNode:
      return {kind_of_node(one), {layout.names[part.index]}};
    case PartKind::kGpu:
      return {FindingKind::kGpu, {layout.names[part.index]}};
    case PartKind::kPair:
      return {FindingKind::kPair, {layout.names[part.index], layout.names[part.other]}};
    case PartKind::kLeaf:
      return {FindingKind::kSwitch, {layout.switches[part.index].name}};
    case PartKind::kClique:
      return {FindingKind::kNvswitch, {layout.cliques[part.index].name}};
    default:
      break;
  }
  Strings twins;
  for (const SwitchSpan& over : layout.switches) {
    if (over.uplink == part.index) twins.push_back(over.name);
  }
  return {FindingKind::kUplink, twins};
}

}  // namespace

void add_self_evident(const Assessment& state, std::vector<Finding>& findings) {
  std::map<std::pair<std::string, std::string>, Finding> named;
  for (const Job& job : state.evidence.jobs) {
    if (job.trial.cohort != state.cohort.value_or(job.trial.cohort) || !convicts_by_itself(job)) continue;
    for (const Culprit& culprit : job.result->culprits) {
      const Finding finding{.kind = kind_of_device(culprit.device),
                            .name = culprit.node,
                            .reason = job.result->reason,
                            .device = culprit.device,
                            .message = culprit.message};
      named.try_emplace({culprit.node, culprit.device}, finding).first->second.jobs.push_back(job.name);
    }
  }
  std::erase_if(findings, [&](const Finding& finding) {
    const auto same_node = named.lower_bound({finding.name, ""});
    return same_node != named.end() && same_node->first.first == finding.name;
  });
  for (auto& [site, finding] : named) findings.push_back(std::move(finding));
}

std::vector<Finding> findings_of(const Case& one, const Assessment& state, const DeviceEvidence& devices) {
  if (!one.convicted || one.part().kind == PartKind::kSetup || one.part().kind == PartKind::kCongestion)
    return {};
  std::optional<Finding> finding = FindingWriter(state, one).write();
  if (!finding) return {};
  Strings names;
  std::tie(finding->kind, names) = identify(one, state.layout);
  devices.refine(one, *finding);
  std::vector<Finding> findings;
  for (const std::string& name : names) {
    Finding& added = findings.emplace_back(*finding);
    added.name = name;
    if (names.size() == 1) continue;
    added.convicted = false;
    added.confidence /= static_cast<double>(names.size());
    std::erase(added.indistinguishable.emplace(names), name);
  }
  return findings;
}

std::vector<Finding> list_findings(const Assessment& state) {
  const DeviceEvidence devices(state);
  std::vector<Finding> findings;
  for (const Case& one : state.cases)
    std::ranges::move(findings_of(one, state, devices), std::back_inserter(findings));
  add_self_evident(state, findings);
  std::ranges::stable_sort(findings, natural_less, &Finding::name);
  return findings;
}

std::string describe_part(const Part& part, const Layout& layout) {
  switch (part.kind) {
    case PartKind::kNode:
    case PartKind::kGpu:
      return layout.names[part.index];
    case PartKind::kUplink:
      return "the uplink of " + layout.switches[part.index].name;
    case PartKind::kLeaf:
      return "the switch " + layout.switches[part.index].name;
    case PartKind::kClique:
      return "the NVLink switches of " + layout.cliques[part.index].name;
    case PartKind::kPair:
      return fmt::format("the pair of {} and {}", layout.names[part.index], layout.names[part.other]);
    default:
      break;
  }
  return "the set-up or the design";
}

double slowdown_of(double loss) { return std::round((1 - std::exp(-loss)) * 1e3) / 1e3; }

}  // namespace muster::diagnosis
