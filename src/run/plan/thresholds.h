#pragma once

#include <map>
#include <string>

#include "formats/cel/threshold.h"
#include "run/plan/baseline.h"
#include "run/plan/job.h"
#include "run/plan/peers.h"

namespace muster {

/// A cohort's thresholds and baseline. This is the only place where figures meet them, so the verdict and the
/// report cannot disagree.
class Thresholds {
 public:
  /// Throws InvalidInput.
  explicit Thresholds(const Cohort& cohort);

  bool read_peers() const;

  /// Settles the result of a job whose workload succeeded, afresh each time; leaves any other alone.
  /// Without `peers`, the thresholds that read them are passed over.
  void apply(const Trial& trial, JobResult& result, const Peers* peers) const;

 private:
  std::map<std::string, Threshold> thresholds_;
  Baseline baseline_;
};

}  // namespace muster
