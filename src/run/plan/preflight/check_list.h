#pragma once

#include <map>
#include <string>
#include <vector>

#include "diagnosis/collectives/samples.h"
#include "run/plan/diagnosis/settings.h"
#include "run/plan/job.h"
#include "run/plan/preflight/checks.h"

namespace muster::preflight {

/// What a preflight must prove, and on what. It refers to its arguments.
struct CheckList {
  CheckList(const WorkflowSpec& spec, const Cluster& nodes);

  /// The same number for runs that send the same on the same hardware.
  int traffic_of(size_t cohort, const Strings& nodes) const;
  /// Whether all are in one NVLink domain.
  bool on_nvlink(const Strings& nodes) const;
  /// Null if the run is of no check, as one that only locates a fault.
  const Check* check_of(size_t cohort, const Strings& nodes) const;
  const Check* check_of(const Trial& trial) const { return check_of(trial.cohort, trial.nodes); }
  bool is_node_check(const Trial& trial) const;

  const WorkflowSpec& workflow;
  const Cluster& cluster;
  diagnosis::Settings settings;
  diagnosis::Layout layout;
  /// The workflow's own, and the links of the groups that have too few peers.
  std::vector<Check> checks;

 private:
  void add(Check check);
  void add_references();
  void add_neighbours();

  std::map<std::pair<size_t, Strings>, size_t> places_;
  /// A memo, which changes no answer.
  mutable std::map<std::string, int> traffic_numbers_;
};

}  // namespace muster::preflight
