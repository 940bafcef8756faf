#pragma once

#include "model/findings/conclusion.h"
#include "run/plan/diagnosis/assessment.h"
#include "run/plan/preflight/check_list.h"

namespace muster::preflight {

/// While a job's groups fill an uplink, its fault looks like oversubscription. So afterwards a few pairs
/// cross each one, in rounds of their own, and are diagnosed by themselves. It refers to its arguments.
class UplinkTest {
 public:
  /// `samples` are those of all runs. No pair takes a node that is `out`.
  UplinkTest(const CheckList& check_list, std::span<const Job> jobs,
             std::span<const diagnosis::Sample> samples, std::set<std::string> out);

  /// Empty once it is done, or if the job crosses no uplink.
  std::vector<Trial> next_round() const;
  /// The uplinks that the job crosses and that are at fault, if only slow then by at least `least_loss`.
  std::vector<Finding> findings(double least_loss) const;
  /// Those of them that are probably at fault, where there was no time to settle it.
  Strings open_suspects() const;

 private:
  bool is_crossed(const diagnosis::Case& one) const;

  std::set<int> crossed_;
  std::set<std::string> out_;
  Evidence evidence_;
  diagnosis::Assessment state_;
};

}  // namespace muster::preflight
