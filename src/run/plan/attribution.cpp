#include "run/plan/attribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/hostlist.h"
#include "run/plan/group_review.h"

namespace muster {
namespace {

class Attribution {
 public:
  explicit Attribution(const GroupReview& review) : review_(review), workflow_(review.workflow()) {}

  Conclusion conclude() {
    for (const Finding& finding : review_.inferred()) {
      conclusion_.findings.push_back(finding);
      narrowest_.emplace(finding.name, 0);
    }
    std::vector<std::pair<const Setback*, Strings>> failures;
    for (const GroupRecord& group : review_.groups()) {
      if (review_.common_cause(group)) continue;
      for (const Setback& setback : group.confirmed) {
        if (!setback.node.empty()) {
          record(setback, setback.node, 0, group);
        } else if (!setback.blameless && !review_.is_explained(group)) {
          failures.emplace_back(&setback, suspects_of(*setback.job));
          groups_[&setback] = &group;
        }
      }
    }
    // Narrow evidence first: a group that is already blamed explains the larger ones that it was in.
    std::ranges::stable_sort(failures, {}, [](const auto& failure) { return failure.second.size(); });
    for (const auto& [setback, suspects] : failures) blame(*setback, suspects);
    std::ranges::stable_sort(conclusion_.findings, natural_less, &Finding::name);
    account_for_the_rest();
    note_hiccups();
    return std::move(conclusion_);
  }

 private:
  /// Nodes that passed in another group of the same iteration are left out.
  Strings suspects_of(const Job& job) const {
    Strings suspects = job.trial.nodes;
    if (!workflow_.duration && job.result->reason != Reason::kWrongData)
      std::erase_if(suspects,
                    [&](const std::string& node) { return review_.has_passed(node, job.trial.iteration); });
    return suspects.empty() ? job.trial.nodes : suspects;
  }

  void blame(const Setback& setback, const Strings& suspects) {
    const auto explains = [&](const std::string& node) {
      const auto blamed = narrowest_.find(node);
      return blamed != narrowest_.end() && blamed->second > 0 && blamed->second < suspects.size();
    };
    if (std::ranges::any_of(suspects, explains)) return;
    for (const std::string& node : suspects) record(setback, node, suspects.size(), *groups_.at(&setback));
  }

  /// The node is one of `among` suspects, or named if that is 0. One that is left when the others have passed
  /// elsewhere may still have crossed a bad link.
  void record(const Setback& setback, const std::string& node, size_t among, const GroupRecord& group) {
    narrowest_.emplace(node, among);
    const auto [known, added] =
        positions_.emplace(std::tuple(node, setback.device, setback.reason), conclusion_.findings.size());
    if (added) {
      conclusion_.findings.push_back({.kind = kind_of_device(setback.device),
                                      .name = node,
                                      .reason = setback.reason,
                                      .confidence = 1.0 / static_cast<double>(std::max<size_t>(among, 1)),
                                      .convicted = among == 0,
                                      .device = setback.device,
                                      .message = setback.message,
                                      .slowdown = setback.slowdown,
                                      .expected = setback.expected});
      if (!group.good.empty()) conclusion_.findings.back().intermittent = true;
    }
    Strings& jobs = conclusion_.findings[known->second].jobs;
    if (jobs.empty() || jobs.back() != setback.job->name) jobs.push_back(setback.job->name);
  }

  void account_for_the_rest() {
    std::unordered_map<std::string_view, const GroupRecord*> last_trouble;
    std::set<std::string_view> in_question;
    for (const GroupRecord& group : review_.groups()) {
      const bool explained = review_.is_explained(group);
      if (group.state == GroupRecord::State::kSound && !explained) continue;
      if (explained) explained_.insert(&group);
      const bool is_open =
          !explained && (group.state == GroupRecord::State::kInDoubt ||
                         (group.state == GroupRecord::State::kFailed && group.confirmed[0].blameless));
      for (const std::string& node : group.trial().nodes) {
        last_trouble[node] = &group;
        if (is_open) in_question.insert(node);
      }
    }
    conclusion_.proven.emplace();
    for (const std::string& node : nodes_of(workflow_)) {
      if (narrowest_.contains(node)) continue;
      if (!review_.owed_by(node) && !in_question.contains(node)) {
        conclusion_.proven->push_back(node);
        continue;
      }
      const auto trouble = last_trouble.find(node);
      conclusion_.untested.push_back(
          why_untested(node, trouble != last_trouble.end() ? trouble->second : nullptr));
      conclusion_.untested.back().name = node;
    }
  }

  bool has_lost_all_partners(const std::string& node) const {
    const auto is_gone = [&](const std::string& other) {
      return other == node || review_.evidence().lost_nodes.contains(other);
    };
    for (const Cohort& cohort : workflow_.cohorts) {
      for (const Domain& domain : cohort.domains) {
        if (domain.nodes.size() > 1 && std::ranges::all_of(domain.nodes, is_gone) &&
            contains(domain.nodes, node))
          return workflow_.scale != Scale::kIntraNode;
      }
    }
    return false;
  }

  Untested why_untested(const std::string& node, const GroupRecord* group) const {
    const std::set<std::string>& lost = review_.evidence().lost_nodes;
    if (lost.contains(node)) return {.reason = Reason::kAgentLost, .message = "its agent was lost"};
    if (group == nullptr && !lost.empty() && has_lost_all_partners(node))
      return {.reason = Reason::kTooFewNodes,
              .message = "the nodes that it could share a group with were lost"};
    const std::optional<JobResult>* latest = group != nullptr ? &group->jobs.back()->result : nullptr;
    if (latest == nullptr || (!*latest && group->setbacks.empty()))
      return {.reason = Reason::kNotReached, .message = "the run ended before its jobs did"};
    if (const std::optional<Untested> cause = review_.common_cause(*group)) return *cause;
    const bool explained = explained_.contains(group);
    if (group->setbacks.empty() && !explained && (*latest)->outcome == Outcome::kCouldNotTest)
      return {.reason = (*latest)->reason, .message = (*latest)->message};
    if (!explained && !group->confirmed.empty() && group->confirmed[0].blameless)
      return {
          .reason = Reason::kCommonCause,
          .message = "its group was slow again, with no part to blame: " + group->confirmed.back().message};
    if (!explained && group->confirmed.empty() && !group->setbacks.empty())
      return {.reason = Reason::kInconclusive,
              .message = "its group had a bad run, and the runs since do not settle it: " +
                         group->setbacks.back().message};
    return {.reason = Reason::kGroupFailed, .message = "its group failed because of another part"};
  }

  void note_hiccups() {
    constexpr size_t kMostListed = 20;
    size_t count = 0;
    for (const GroupRecord& group : review_.groups()) {
      if (group.state != GroupRecord::State::kSound || group.setbacks.empty() ||
          review_.is_explained(group) || ++count > kMostListed)
        continue;
      conclusion_.warnings.push_back(fmt::format("{}: job {} was bad, and then the same group passed: {}",
                                                 brief_hostlist(group.trial().nodes),
                                                 group.setbacks[0].job->name, group.setbacks[0].message));
    }
    if (count > kMostListed)
      conclusion_.warnings.push_back(
          fmt::format("{} more groups passed after a bad run", count - kMostListed));
  }

  const GroupReview& review_;
  const WorkflowSpec& workflow_;
  Conclusion conclusion_;
  std::map<const Setback*, const GroupRecord*> groups_;
  std::set<const GroupRecord*> explained_;
  /// For each blamed node, the fewest suspects that it was one of; 0 if it was named.
  std::unordered_map<std::string, size_t> narrowest_;
  std::map<std::tuple<std::string, std::string, Reason>, size_t> positions_;
};

}  // namespace

Conclusion attribute(const GroupReview& review) { return Attribution(review).conclude(); }

FindingKind kind_of_device(std::string_view device) {
  if (device.starts_with("gpu")) return FindingKind::kGpu;
  // A network interface may have any name, but none of these, nor a PCI address.
  const bool is_other =
      device.empty() || contains(device, ":") ||
      std::ranges::any_of(Strings{"cpu", "kernel", "core", "vgpu", "nvswitch", "switch", "link"},
                          [&](const std::string& lead) { return device.starts_with(lead); });
  return is_other ? FindingKind::kNode : FindingKind::kNic;
}

}  // namespace muster
