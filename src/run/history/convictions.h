#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/history/convicting_test.h"

// What a run convicts, and what it clears. Whoever keeps convictions asks here.

namespace muster::history {

/// Stands for the category in what a partition controller said, which no workload would show again.
inline constexpr const char* kFabricCategory = "fabric/health";
/// In a header's `backend_config`, for a copy of a run on Kubernetes: its kubeconfig, context and namespace.
inline constexpr const char* kKubernetesKey = "kubernetes";

/// Whether the evidence singles out a part. It does not for the members of a group that failed, for parts
/// that cannot be told from others, nor for a node that is merely absent.
bool convicts(const Finding& finding);

/// The command that tests a finding again, if there is a test to repeat.
std::optional<std::string> retest_command(const WorkflowSpec& workflow, const Finding& finding);

/// As `Conviction::made_up` has it.
std::string made_up_cluster(const RunHeader& header);

/// One for each part and test, the most urgent first: wrong data, then what is dead, then what is slow. A
/// group that failed has one too, which is not `convicted`. A retest that fails gives back its own.
std::vector<Conviction> convictions_of(const Run& run, const Verdict& verdict);

/// Whether passing the one's test would clear the other, so that only the first need be kept.
bool same_conviction(const Conviction& a, const Conviction& b);

/// The convictions that a run ends. It refers to its arguments.
class Acquittals {
 public:
  /// `cluster_size` matters only for convictions whose test is not known.
  Acquittals(const Run& run, const Verdict& verdict, size_t cluster_size);

  /// Whether the run went to its end, on the same kind of nodes, and the part passed its own test in it at
  /// the level that was kept.
  bool clears(const Conviction& conviction) const;

 private:
  bool passes_test(const Conviction& conviction, size_t index, bool retested) const;
  bool passed(const Conviction& conviction, size_t index) const;

  const Run& run_;
  const Verdict& verdict_;
  size_t cluster_size_;
  /// For each workflow: what it retests, if anything, and what is made when it is first needed.
  std::vector<std::optional<Conviction>> retested_;
  mutable std::vector<std::optional<JobLookup>> jobs_;
};

}  // namespace muster::history
