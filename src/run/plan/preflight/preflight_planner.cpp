#include "run/plan/preflight/preflight_planner.h"

#include <unordered_map>

#include "run/plan/preflight/head_start.h"
#include "run/plan/preflight/uplink_test.h"

namespace muster {
namespace preflight {
namespace {

/// Probabilities of a node's being at fault, chosen on simulated runs. They decide what runs next, and no
/// verdict.
constexpr double kLikely = 0.6;
constexpr double kSuspect = 0.05;
constexpr double kConceivable = 0.001;

using Step = CheckProgress::State;

/// The trials of one call to the planner, packed into as few rounds as their nodes allow.
class Batch {
 public:
  explicit Batch(const Review& review) : review_(review) {}

  /// Passes over what it already holds, and what has a node that is out.
  bool add(size_t cohort, Strings nodes, std::string purpose) {
    if (std::ranges::any_of(nodes, [&](const std::string& node) { return review_.out.contains(node); }))
      return false;
    const Check* check = review_.check_list.check_of(cohort, nodes);
    if (check != nullptr) nodes = check->nodes;
    if (!added_.emplace(cohort, nodes).second) return false;
    size_t round = 0;
    const auto is_taken = [&](const std::string& node) { return taken_[node].contains(round); };
    while (std::ranges::any_of(nodes, is_taken)) ++round;
    for (const std::string& node : nodes) taken_[node].insert(round);
    const bool ring = cohort == kLinkCohort && review_.check_list.settings.has_trees &&
                      !review_.check_list.on_nvlink(nodes);
    rounds_[round].push_back({.nodes = std::move(nodes),
                              .cohort = cohort,
                              .domain = check != nullptr ? brief_groups(check->groups) : "",
                              .ring = ring,
                              .purpose = std::move(purpose)});
    return true;
  }
  void add(const CheckProgress& one) {
    add(one.check->cohort, one.check->nodes,
        one.readings.empty() ? std::string(name_of(one.check->role)) : "retest");
  }

  size_t runs_of(const std::string& node) { return taken_[node].size(); }
  bool empty() const { return rounds_.empty(); }
  std::vector<Trial> take() {
    std::vector<Trial> trials;
    for (auto& [round, own] : rounds_) std::ranges::move(own, std::back_inserter(trials));
    return trials;
  }

 private:
  const Review& review_;
  std::set<std::pair<size_t, Strings>> added_;
  std::unordered_map<std::string, std::set<size_t>> taken_;
  std::map<size_t, std::vector<Trial>> rounds_;
};

/// Plans the runs that tell which part spoils a check. They may join nodes that the job never joins, and so
/// fail nothing by themselves.
class Locator {
 public:
  Locator(const Review& review, Batch& batch, const std::set<std::string>& unproven)
      : review_(review), layout_(review.check_list.layout), batch_(batch), unproven_(unproven) {
    for (const diagnosis::Case& one : review.diagnosis.cases) {
      if (one.part().kind == diagnosis::PartKind::kNode)
        odds_[layout_.names[one.part().index]] = one.probability();
    }
    for (const Reading& reading : review.readings) {
      if (reading.job->trial.cohort == kLinkCohort) paired_.insert(sorted(reading.job->trial.nodes));
    }
  }

  /// Whether crossing groups already point at one of the check's nodes.
  bool points_at_node(const Check& check) {
    return std::ranges::any_of(check.nodes, [&](const std::string& node) {
      return odds_[node] > kLikely && may_be_at_fault(node, check);
    });
  }

  void locate(const Check& check) {
    bool walked = false;
    if (check.nodes.size() > 2 && !points_at_node(check)) {
      for (Strings& pair : ring_pairs(check.nodes)) {
        if (!paired_.contains(sorted(pair)))
          walked = batch_.add(kLinkCohort, sorted(pair), "locating") || walked;
      }
    }
    for (const std::string& node : check.nodes) {
      const bool in_doubt =
          check.nodes.size() == 2 && (odds_[node] > kConceivable || !review_.cleared.contains(node));
      if (!walked && (odds_[node] > kSuspect || in_doubt) && may_be_at_fault(node, check))
        suspects_.emplace(node, review_.check_list.on_nvlink(check.nodes));
    }
  }

  /// Runs each suspect beside two sound nodes, and two sound pairs to compare them with.
  void pair_suspects() {
    for (const auto& [node, nvlink] : suspects_) {
      for (int i = 0; i < 2; ++i) pair_up(node, nvlink, "locating");
    }
    if (suspects_.empty() || paired_.size() > 2 * suspects_.size() + 2) return;
    int controls = 0;
    for (auto node = layout_.names.begin(); node != layout_.names.end() && controls < 2; ++node) {
      if (is_sound(*node) && batch_.runs_of(*node) < 2 &&
          pair_up(*node, suspects_.begin()->second, "control"))
        ++controls;
    }
  }

 private:
  static Strings sorted(Strings pair) {
    std::ranges::sort(pair, natural_less);
    return pair;
  }
  /// Wrong data may come from a node only now and then.
  bool may_be_at_fault(const std::string& node, const Check& check) const {
    return !review_.has_passing_link(node, check.nodes) ||
           review_.progress_of(check).mildest->job->result->reason == Reason::kWrongData;
  }
  bool is_sound(const std::string& node) {
    return !review_.out.contains(node) && !unproven_.contains(node) && !suspects_.contains(node);
  }

  /// With the nearest sound node on the same path; with one that it has not met yet, if there is any.
  bool pair_up(const std::string& node, bool nvlink, const char* purpose) {
    constexpr int kReach = 256;
    const int place = layout_.numbers.at(node);
    for (const bool may_repeat : {false, true}) {
      for (int step = 2; step < 2 * std::min(layout_.size(), kReach); ++step) {
        const int other = place + (step % 2 == 0 ? step / 2 : -(step / 2));
        if (!layout_.all().holds(other)) continue;
        const std::string& partner = layout_.names[other];
        const Strings pair = sorted({node, partner});
        if (!is_sound(partner) || review_.check_list.on_nvlink(pair) != nvlink ||
            batch_.runs_of(partner) >= 3)
          continue;
        if ((may_repeat || !paired_.contains(pair)) && batch_.add(kLinkCohort, pair, purpose)) {
          paired_.insert(pair);
          return true;
        }
      }
    }
    return false;
  }

  const Review& review_;
  const diagnosis::Layout& layout_;
  Batch& batch_;
  const std::set<std::string>& unproven_;
  std::unordered_map<std::string, double> odds_;
  std::set<Strings> paired_;
  /// With whether the trouble is on NVLink.
  std::map<std::string, bool> suspects_;
};

bool is_due(const CheckProgress& one) { return one.state == Step::kWanted || one.state == Step::kSuspect; }

/// Returns the nodes whose own check is still open.
std::set<std::string> add_node_checks(const Review& review, Batch& batch) {
  std::set<std::string> unproven;
  for (const CheckProgress& one : review.progress) {
    if (one.check->role != CheckRole::kNode || !is_due(one)) continue;
    batch.add(one);
    unproven.insert(one.check->nodes[0]);
  }
  return unproven;
}

class PreflightPlanner final : public Planner {
 public:
  PreflightPlanner(const WorkflowSpec& workflow, const Cluster& cluster) : check_list_(workflow, cluster) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override {
    return plan(Review(check_list_, evidence, Review::Occasion::kPlanning), evidence);
  }

  std::variant<std::vector<Trial>, Conclusion> advance(const Evidence& evidence) const override {
    Review review(check_list_, evidence, Review::Occasion::kPlanning);
    if (std::vector<Trial> trials = plan(review, evidence); !trials.empty()) return trials;
    review.weigh_for(Review::Occasion::kLastWord);
    return preflight::conclude(review);
  }

  std::vector<Trial> plan(const Review& review, const Evidence& evidence) const {
    const bool is_early = is_head_start(check_list_.workflow);
    constexpr size_t kBatchesForChecks = 9;
    const int number = evidence.jobs.empty() ? 1 : evidence.jobs.back().trial.iteration + 1;
    if (is_early && number > 1) return {};
    std::set<int> batches;
    for (const Job& job : evidence.jobs) {
      if (job.trial.purpose != kUplinkPurpose) batches.insert(job.trial.iteration);
    }
    // An uplink's conviction settles all its groups at once.
    std::vector<Trial> trials;
    if (!unsettled_uplinks(review, diagnosis::kPolicy.worth_pairing).empty())
      trials = next_uplink_round(review);
    if (trials.empty() && batches.size() < kBatchesForChecks)
      trials = plan_checks(review, static_cast<int>(batches.size()) + 1, is_early);
    if (trials.empty()) trials = next_uplink_round(review);
    for (Trial& trial : trials) trial.iteration = number;
    return trials;
  }

  static std::vector<Trial> plan_checks(const Review& review, int number, bool is_early) {
    constexpr int kBatchesForCrossings = 3;
    Batch batch(review);
    const std::set<std::string> unproven = add_node_checks(review, batch);
    const auto is_unproven = [&](const std::string& node) { return unproven.contains(node); };

    Locator locator(review, batch, unproven);
    for (const CheckProgress& one : review.progress) {
      if (one.check->role == CheckRole::kNode || (is_early && one.check->role != CheckRole::kGroup)) continue;
      // A node's own check may yet explain what went wrong in its groups.
      if (!one.readings.empty() &&
          (one.check->role == CheckRole::kControl || std::ranges::any_of(one.check->nodes, is_unproven)))
        continue;
      const bool needs_locating = one.troubled() && one.state != Step::kSpoilt && one.check->nodes.size() > 1;
      // Where nothing works, more runs would only keep the job waiting.
      if (needs_locating && (one.state != Step::kUnclear || !review.cleared.empty()))
        locator.locate(*one.check);
      // A node's conviction confirms its groups, whose own runs may be slow or hang.
      const bool can_wait =
          needs_locating && number <= kBatchesForCrossings && locator.points_at_node(*one.check);
      if (is_due(one) && !can_wait) batch.add(one);
    }
    locator.pair_suspects();
    // With no sound partner to be had, they are run again after all.
    const bool was_empty = batch.empty();
    for (const CheckProgress& one : review.progress) {
      if (was_empty && is_due(one) && one.check->role != CheckRole::kControl) batch.add(one);
    }
    return batch.take();
  }

  /// A check that crashed may have had a hiccup, and its groups cost little to try. Behind one that hung they
  /// would keep their other nodes waiting.
  bool calls_off_followers(const Job& job) const override {
    const Reason reason = job.result->reason;
    return (reason == Reason::kJobTimedOut || reason == Reason::kAgentLost ||
            diagnosis::convicts_by_itself(job)) &&
           check_list_.is_node_check(job.trial);
  }

  Conclusion conclude(const Evidence& evidence) const override {
    return preflight::conclude(Review(check_list_, evidence));
  }

 private:
  CheckList check_list_;
};

}  // namespace
}  // namespace preflight

std::unique_ptr<Planner> make_preflight_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  return std::make_unique<preflight::PreflightPlanner>(workflow, cluster);
}

}  // namespace muster
