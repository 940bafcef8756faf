#include "run/history/convictions.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/encoding.h"
#include "base/shell_words.h"
#include "model/cluster/labels.h"
#include "run/plan/cables/cable_retest.h"
#include "run/plan/retest/retest.h"
#include "run/plan/retest/tally.h"
#include "run/plan/thresholds.h"

namespace muster::history {
namespace {

/// Whether the fault may lie on a node's way to the others.
bool may_need_partners(Reason reason) {
  using enum Reason;
  constexpr std::array kOwnFaults = {kWrongGpuModel, kDeviceFault, kGpuMissing, kNodeUnhealthy, kAgentLost};
  return std::ranges::count(kOwnFaults, reason) == 0;
}

bool would_show(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                const Conviction& charge, size_t cluster_size) {
  const bool singly = workflow.scale == Scale::kIntraNode || cohort.nodes_per_job == 1;
  const bool has_partners =
      singly ? !charge.across_nodes : domain.nodes.size() >= std::min<size_t>(2, cluster_size);
  // With fewer, the node is too much of its own reference.
  const bool has_peers = cohort.size() >= std::min<size_t>(3, cluster_size);
  switch (charge.reason) {
    case Reason::kSlow:
      return workflow.scale == Scale::kDiagnose && has_peers;
    case Reason::kValidationFailed:
      return has_partners && (!cohort.thresholds.empty() || !cohort.baseline.references.empty()) &&
             (has_peers || !Thresholds(cohort).read_peers());
    case Reason::kWrongGpuModel:
      return workflow.expected_model && !cohort.gpu_model.empty();
    default:
      return has_partners || !may_need_partners(charge.reason);
  }
}

/// For a node's conviction that has only a category and a reason, as release cb78513 stored them: whether a
/// workflow of that category could have shown such a fault. One that neither compares speeds nor has a
/// threshold could not show a slow node, nor could one that left it alone in a cluster that has more nodes.
bool could_have_shown(const WorkflowSpec& workflow, const Conviction& conviction, size_t cluster_size) {
  for (const Cohort& cohort : workflow.cohorts) {
    for (const Domain& domain : cohort.domains) {
      if (contains(domain.nodes, conviction.name))
        return would_show(workflow, cohort, domain, conviction, cluster_size);
    }
  }
  return false;
}

constexpr size_t kLongestMessage = 300;

bool fabric_vouched_for(const Run& run, const std::string& name) {
  const Node* node = run.cluster.find(name);
  const std::string* health = node != nullptr ? node->label(kFabricHealthLabel) : nullptr;
  return run.header.backend_config.has(kFabricKey) && health != nullptr && *health == kFabricChecked;
}

bool is_the_fabrics(const Finding& finding, const Run& run) {
  return run.header.backend_config.has(kFabricKey) && finding.reason == Reason::kDeviceFault &&
         finding.jobs.empty();
}

/// Wrong data spoils a job unseen, a dead node ends it, and a slow one only costs time.
int urgency_of(Reason reason) {
  if (reason == Reason::kWrongData) return 2;
  return reason == Reason::kSlow || reason == Reason::kValidationFailed || reason == Reason::kWrongGpuModel
             ? 0
             : 1;
}

Conviction charge_of(const Run& run, const WorkflowSpec& workflow, const Finding& finding) {
  const RunHeader& header = run.header;
  Conviction part{.kind = finding.kind,
                  .name = finding.name,
                  .device = finding.device,
                  .reason = finding.reason,
                  .confidence = finding.confidence,
                  .message = finding.message,
                  .convicted = convicts(finding),
                  .category = is_the_fabrics(finding, run) ? kFabricCategory : category_of(run, workflow),
                  .run = header.id,
                  .run_name = header.name,
                  .ns = header.backend_config[kKubernetesKey]["namespace"].text(),
                  .backend = header.backend,
                  .made_up = made_up_cluster(header),
                  .since = header.started};
  if (part.is_real()) part.since = run.status.ended.value_or(header.started);
  shorten(part.message, kLongestMessage);
  return part;
}

void add_convictions(const Run& run, size_t index, const Conclusion& conclusion,
                     std::vector<Conviction>& all) {
  const WorkflowSpec& spec = run.workflows[index].spec;
  const retest::Retest* retested = retest::retest_of(spec);
  TestReader reader(run, index, conclusion);
  // The members of a group share one record, or a full-scale run would keep the square of its nodes.
  std::map<std::pair<Reason, Strings>, size_t> groups;
  bool stands = false;
  for (const Finding& finding : conclusion.findings) {
    if (retested != nullptr && retested->conviction.names(finding.name) &&
        retested->conviction.reason == finding.reason) {
      if (!std::exchange(stands, true)) all.push_back(retested->conviction);
      continue;
    }
    Conviction part = charge_of(run, spec, finding);
    if (!part.convicted && !has_test(spec, finding)) continue;
    if (part.is_of_node() && run.cluster.find(part.name) == nullptr) continue;
    if (!part.convicted) {
      const auto [group, is_new] = groups.try_emplace({finding.reason, finding.jobs}, all.size());
      if (!is_new) {
        all[group->second].others.push_back(finding.name);
        continue;
      }
    }
    part.test = reader.test_of(finding, part);
    all.push_back(std::move(part));
  }
}

/// Figures move from run to run, so only what the user asked for tells two levels apart.
std::set<std::string> demands_of(const Conviction& conviction) {
  std::set<std::string> demands;
  for (const Level& level : conviction.test->levels) {
    const bool measured = conviction.reason == Reason::kSlow || !level.least;
    demands.insert(join(
        {level.metric, level.device, level.threshold, measured ? "" : std::to_string(*level.least)}, " "));
  }
  return demands;
}

}  // namespace

bool convicts(const Finding& finding) {
  return finding.convicted && !finding.indistinguishable && finding.reason != Reason::kNodeMissing &&
         (is_in_node(finding.kind) || is_between_nodes(finding.kind));
}

std::optional<std::string> retest_command(const WorkflowSpec& workflow, const Finding& finding) {
  if (!has_test(workflow, finding)) return std::nullopt;
  return shell_quote({"muster", "retest", finding.name});
}

std::string made_up_cluster(const RunHeader& header) {
  if (reached_real_nodes(header)) return "";
  return std::string(
      trim((header.simulated ? "sim " : "local ") + header.backend_config["inventoryPath"].text()));
}

std::vector<Conviction> convictions_of(const Run& run, const Verdict& verdict) {
  std::vector<Conviction> all;
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    if (!verdict.workflows[i].conclusion.findings.empty())
      add_convictions(run, i, verdict.workflows[i].conclusion, all);
  }
  std::ranges::stable_sort(all, std::greater(), [](const Conviction& one) {
    return std::pair(urgency_of(one.reason), one.confidence);
  });
  std::vector<Conviction> distinct;
  std::map<std::string, std::vector<size_t>> by_name;
  for (Conviction& conviction : all) {
    std::vector<size_t>& known = by_name[conviction.name];
    if (std::ranges::any_of(known, [&](size_t i) { return same_conviction(distinct[i], conviction); }))
      continue;
    known.push_back(distinct.size());
    distinct.push_back(std::move(conviction));
  }
  return distinct;
}

bool same_conviction(const Conviction& a, const Conviction& b) {
  if (!a.same_charge(b) || a.made_up != b.made_up || a.convicted != b.convicted ||
      (a.is_of_switch() && a.kind != b.kind) || a.test.has_value() != b.test.has_value())
    return false;
  if (!a.test) return true;
  const auto shape = [](const ConvictingTest& test) {
    return std::tuple(test.workload, test.iterations, test.node_health, test.expected_model,
                      test.groups.size(), test.groups[0].size(), test.nvlink, test.duration, test.probe_test,
                      test.paths);
  };
  if (cables::is_cable_conviction(a) || cables::is_cable_conviction(b))
    return a.test->probe_test == b.test->probe_test && a.device == b.device;
  const bool same_environment =
      !a.test->environment || !b.test->environment || a.test->environment == b.test->environment;
  return shape(*a.test) == shape(*b.test) && same_environment && demands_of(a) == demands_of(b);
}

Acquittals::Acquittals(const Run& run, const Verdict& verdict, size_t cluster_size)
    : run_(run), verdict_(verdict), cluster_size_(cluster_size), jobs_(run.workflows.size()) {
  for (const Workflow& workflow : run.workflows) {
    const retest::Retest* stored = retest::retest_of(workflow.spec);
    retested_.push_back(stored != nullptr ? std::optional(stored->conviction) : std::nullopt);
  }
}

bool Acquittals::passed(const Conviction& conviction, size_t index) const {
  const WorkflowVerdict& verdict = verdict_.workflows[index];
  if (conviction.is_of_node())
    return std::ranges::binary_search(verdict.standing.passed, conviction.name, natural_less);
  return !verdict.standing.passed.empty() &&
         std::ranges::none_of(verdict.conclusion.findings,
                              [&](const Finding& finding) { return conviction.names(finding.name); });
}

bool Acquittals::passes_test(const Conviction& conviction, size_t index, bool retested) const {
  if (cables::is_cable_conviction(conviction)) return retested;
  const Workflow& workflow = run_.workflows[index];
  if (!jobs_[index]) jobs_[index].emplace(workflow, run_.cluster);
  std::vector<const Job*> jobs = jobs_[index]->through(conviction);
  if (jobs.empty()) return false;
  const int last_attempt = jobs.back()->trial.iteration;
  std::map<size_t, bool> same_workload;
  std::set<std::string_view> blamed;
  for (const Finding& finding : verdict_.workflows[index].conclusion.findings) {
    if (finding.convicted) blamed.insert(finding.name);
  }
  std::erase_if(jobs, [&](const Job* job) {
    if (!job->result || (conviction.is_real() && job->result->started < conviction.since)) return true;
    // Earlier attempts had partners that turned out to be faulty.
    if (retested) return job->trial.iteration != last_attempt;
    const auto [known, is_new] = same_workload.try_emplace(job->trial.cohort);
    if (is_new)
      known->second =
          runs_workload(*conviction.test, run_, workflow.spec, workflow.spec.cohorts[job->trial.cohort]);
    const bool spoilt =
        std::ranges::any_of(job->trial.nodes, [&](const std::string& node) { return blamed.contains(node); });
    return !known->second || (spoilt && conviction.test->groups.size() == 1);
  });
  return retest::tally(conviction, jobs, workflow.spec, run_.cluster).proves(conviction.test->passes);
}

bool Acquittals::clears(const Conviction& conviction) const {
  if (run_.status.halt || !run_.status.ended || conviction.is_real() != reached_real_nodes(run_.header))
    return false;
  const bool same_cluster = conviction.made_up == made_up_cluster(run_.header);
  if (conviction.category == kFabricCategory) {
    return same_cluster && fabric_vouched_for(run_, conviction.name) &&
           std::ranges::binary_search(verdict_.standing.passed, conviction.name, natural_less);
  }
  for (size_t i = 0; i < run_.workflows.size(); ++i) {
    const WorkflowSpec& workflow = run_.workflows[i].spec;
    // A conviction's own retest counts even if the catalog has changed since.
    const std::optional<Conviction>& own = retested_[i];
    const bool retested =
        own && own->same_charge(conviction) && (!conviction.test || same_conviction(*own, conviction));
    // A stored charge may lack its WorkloadRun's name.
    const bool same_category =
        conviction.category == category_of(run_, workflow) || conviction.category == workflow.category;
    if (!(retested || (same_cluster && same_category)) || !passed(conviction, i)) continue;
    if (conviction.test ? passes_test(conviction, i, retested)
                        : retested || (!own && could_have_shown(workflow, conviction, cluster_size_)))
      return true;
  }
  return false;
}

}  // namespace muster::history
