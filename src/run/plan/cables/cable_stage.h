#pragma once

#include <memory>

#include "run/plan/cables/cable_findings.h"

namespace muster::cables {

/// The part of a diagnosis that looks at single cables, for one cohort. It comes before the collectives, and
/// reads the switches' counters again after them. It refers to its arguments.
class CableStage {
 public:
  CableStage(const WorkflowSpec& workflow, size_t cohort, const Cluster& cluster)
      : site_(workflow, cohort, cluster) {}

  /// Each gives nothing once it has no more to run.
  std::vector<Trial> before_collectives(const Evidence& evidence) const;
  std::vector<Trial> after_collectives(const Evidence& evidence) const;

  /// These last until the evidence changes.
  const CableReview& review(const Evidence& evidence) const;
  const CableVerdict& verdict(const Evidence& evidence) const;

 private:
  /// One node asks the subnet.
  std::vector<Trial> ask(const char* test, const Evidence& evidence) const;

  CableSite site_;
  /// A review takes long, and most rounds of collectives add nothing to it.
  mutable std::string reviewed_;
  mutable std::unique_ptr<CableReview> review_;
  mutable std::optional<CableVerdict> verdict_;
  mutable std::string cited_;
};

/// Takes the cables' findings into those of the collectives, in place of any that only name their
/// surroundings.
void merge_findings(const CableVerdict& cables, const Cluster& cluster, Conclusion& conclusion);

}  // namespace muster::cables
