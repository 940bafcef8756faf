#pragma once

#include <vector>

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/object.h"
#include "run/report/report.h"

// What the four run kinds show of a run. Every list and text is cut to a size that does not depend on the
// cluster's: the journal has the whole.

namespace muster::runs {

struct ResourceStatus {
  /// All but the conditions.
  Doc fields;
  std::vector<kube::Condition> conditions;

  /// Replaces the object's status.
  void write_into(Doc& object, Time now) const;
};

/// Of a run that is not under way, and may yet be.
ResourceStatus waiting_status(const std::string& reason, const std::string& message);
/// Of a run that will never begin. It could not test.
ResourceStatus refused_status(const std::string& reason, const std::string& message);

// `verdict` is from no earlier than the last workflow that concluded. `report` is given once the run is over.

/// For a Certification or a WorkloadRun, whichever the site's owner is.
ResourceStatus run_status(const kubernetes::RunScope& site, const Run& run, const Verdict& verdict,
                          const Report* report);
ResourceStatus workflow_status(const Run& run, size_t index, const Verdict& verdict, bool run_is_over);
ResourceStatus job_status(const kubernetes::RunScope& site, const Workflow& workflow, const Job& job,
                          bool run_is_over);

}  // namespace muster::runs
