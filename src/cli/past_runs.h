#pragma once

#include <functional>
#include <optional>
#include <set>

#include "cli/command_line.h"
#include "model/manifest/certification.h"
#include "run/history/record.h"

namespace muster::cli {

/// The run that `wanted` is the id of, or its start; the latest if it is empty. Throws InvalidInput.
Run load_stored_run(const std::string& wanted);
/// The latest `count` stored runs, oldest first. One that cannot be read is passed over with a warning.
void visit_stored_runs(size_t count, const std::function<void(const history::RunRecord&)>& visit);

Parameter tolerance_parameter();
/// As a share. Throws InvalidInput.
double read_tolerance(const Arguments& arguments);

/// --only-failed, --baseline and --priors: how earlier runs shape a new one.
class PastRuns {
 public:
  static std::vector<Parameter> parameters();
  /// Reads the runs that the flags name, before any node is touched. Throws InvalidInput.
  explicit PastRuns(const Arguments& arguments);

  /// Each throws InvalidInput.
  void narrow(Certification& certification) const;
  void inform(Run& run) const;

 private:
  const Arguments& arguments_;
  std::optional<Run> failed_;
  std::optional<history::RunRecord> baseline_;
  double tolerance_;
};

}  // namespace muster::cli
