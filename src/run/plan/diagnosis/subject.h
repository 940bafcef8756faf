#pragma once

#include <algorithm>

#include "run/plan/diagnosis/assessment.h"

namespace muster::diagnosis {

/// One cohort, as far as it is the same in every round of a diagnosis.
class Subject {
 public:
  Subject(const WorkflowSpec& workflow, size_t cohort, const Cluster& cluster)
      : cohort_(cohort),
        usual_(workflow, workflow.cohorts[cohort]),
        thorough_(workflow, workflow.cohorts[cohort], true),
        layout_(nodes_of(workflow.cohorts[cohort]), cluster, usual_) {}

  const Layout& layout() const { return layout_; }

  /// A transfer that stood still and went on is the mark of a link that flaps, and one pass says little of
  /// that. So the diagnosis is thorough from then on.
  const Settings& settings_for(const Evidence& evidence) const {
    const bool stalled = std::ranges::any_of(evidence.jobs, [&](const Job& job) {
      return job.trial.cohort == cohort_ && job.failed() && job.result->reason == Reason::kWorkloadStalled &&
             job.result->observation.complete;
    });
    return stalled ? thorough_ : usual_;
  }

 private:
  size_t cohort_;
  Settings usual_;
  Settings thorough_;
  Layout layout_;
};

}  // namespace muster::diagnosis
