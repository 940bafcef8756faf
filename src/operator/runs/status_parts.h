#pragma once

#include <span>

#include "operator/runs/status.h"

// The pieces that the kinds' statuses are made of.

namespace muster::runs {

/// Cut short, at a character's end, if it is long.
std::string bounded(std::string text);
Doc bounded_list(const Strings& texts);

/// Sets the phase, the summary, and the three conditions of which exactly one is true. Without an outcome it
/// is in progress, and `reason` is Pending, Blocked, Running or the like.
void set_progress(ResourceStatus& status, std::optional<Outcome> outcome, const std::string& reason,
                  const std::string& summary);
/// Sets ValidationFailed and HardwareFailed. An empty message is false.
void set_faults(ResourceStatus& status, const std::string& validation, const std::string& hardware);

/// Whether a failure for that reason points at hardware, and could not as well be the workload's own.
bool is_hardware_reason(Reason reason);

/// Sets `jobs` and `rounds`. Returns why a job is blocked, if one is.
std::string count_jobs(ResourceStatus& status, std::span<const Workflow> workflows);
Doc measurements_of(const Workflow& workflow);
/// Sets `nodes`, `findings`, `untested` and the two conditions about faults, for some of a run's workflows.
void set_evidence(ResourceStatus& status, const Standing& standing, std::span<const Workflow> workflows,
                  std::span<const WorkflowVerdict> verdicts);

}  // namespace muster::runs
