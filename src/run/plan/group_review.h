#pragma once

#include <unordered_map>

#include "run/plan/diagnosis/subject.h"
#include "run/plan/group_runs.h"

namespace muster {

/// All that the runs of a workflow of the user's own groups say, the diagnosis behind them included. It
/// refers to its arguments.
class GroupReview {
 public:
  /// `subjects` has one for each cohort that can be diagnosed.
  GroupReview(const WorkflowSpec& workflow, const std::map<size_t, diagnosis::Subject>& subjects,
              const Evidence& evidence);
  GroupReview(const GroupReview&) = delete;
  GroupReview& operator=(const GroupReview&) = delete;

  const WorkflowSpec& workflow() const { return workflow_; }
  const Evidence& evidence() const { return evidence_; }
  const std::vector<GroupRecord>& groups() const { return groups_; }
  /// By cohort, where speed is judged against peers or a group has failed twice.
  const std::map<size_t, diagnosis::Assessment>& diagnoses() const { return diagnoses_; }
  /// What those have found, as far as it bears on the user's groups.
  const std::vector<Finding>& inferred() const { return inferred_; }

  /// Whether a part that was found at fault, or a lost agent, accounts for whatever went wrong in the group.
  bool is_explained(const GroupRecord& group) const;
  bool has_lost_node(const GroupRecord& group) const;
  /// Set if the set-up is the cause of the group's crashes.
  std::optional<Untested> common_cause(const GroupRecord& group) const;

  /// Whether it can run in a group without a faulty part.
  bool is_usable(size_t cohort, const std::string& node) const;
  /// The same for the nodes that reach each other by no faulty uplink.
  int island_of(size_t cohort, const std::string& node) const;

  /// What the node must still pass: its iteration, and in a burn-in its duration. Nothing once it is proven.
  std::optional<Trial> owed_by(const std::string& node) const;
  bool has_passed(const std::string& node, int iteration) const;

 private:
  struct Credit {
    std::set<int> iterations;
    Duration load{};
  };

  void diagnose(size_t cohort, const diagnosis::Subject& subject, bool by_speed);
  bool needs_locating(size_t cohort) const;
  void find_common_causes(size_t cohort);
  void take_findings(const diagnosis::Assessment& state, const std::set<const Job*>* bad_jobs);
  void give_credit();

  const WorkflowSpec& workflow_;
  const Evidence& evidence_;
  std::vector<GroupRecord> groups_;
  std::map<size_t, diagnosis::Assessment> diagnoses_;
  std::vector<Finding> inferred_;
  /// With whether the fault can corrupt data.
  std::unordered_map<std::string, bool> faulty_nodes_;
  /// The user's jobs that an inferred fault reached, likewise.
  std::map<const Job*, bool> reached_;
  /// Those of them in which it showed.
  std::set<const Job*> spoilt_;
  std::map<const Job*, Untested> common_causes_;
  std::unordered_map<std::string, Credit> credits_;
};

/// Whether the finding's part may be what made data wrong.
inline bool can_spoil_data(Reason reason) {
  return reason == Reason::kWrongData || reason == Reason::kDeviceFault;
}

}  // namespace muster
