#pragma once

#include "model/findings/conclusion.h"
#include "run/plan/diagnosis/round.h"

namespace muster::diagnosis {

/// Where the workload is the probe: times each GPU, or each rail, of the parts that were convicted.
void add_device_tests(Round& round, const Workload& workload);

/// Narrows findings down to the devices that those tests single out.
class DeviceEvidence {
 public:
  explicit DeviceEvidence(const Assessment& state);
  void refine(const Case& one, Finding& finding) const;

 private:
  const Assessment& state_;
  /// By the node that was under test.
  std::multimap<std::string, const Job*> jobs_;
};

}  // namespace muster::diagnosis
