#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "operator/runs/object_journal.h"
#include "support/kube/lab.h"

namespace muster::test {

using testing::Not;

/// A server that workloads call as they start, so that a test knows what has truly run.
class StartLog {
 public:
  StartLog();

  /// A `framework` whose pods say `tag`, their job and their node, and then run `script`.
  std::string framework(const std::string& tag, const std::string& script = "true") const;
  /// What was said, for those that began with `tag`.
  Strings starts(const std::string& tag) const;

 private:
  Fd listener_;
  mutable std::mutex mutex_;
  Strings lines_;
  std::jthread thread_;
};

class RunsInLab : public KubeLabTest {
 protected:
  /// `spec` is in flow style without the braces.
  void create(const std::string& kind, const std::string& name, const std::string& spec);
  /// In busybox, on `nodes` (as in a flow list) in groups of `size`.
  void create_workload(const std::string& name, const std::string& nodes, int size, const std::string& spec);

  Doc await_phase(const std::string& kind, const std::string& name, const Strings& phases) const;
  /// Its last status, with "TYPE REASON" of each true condition as `holds`.
  Doc await_end(const std::string& name, const std::string& kind = "WorkloadRun") const;
  /// As far as it has been written.
  std::optional<muster::Run> journal_of(const std::string& kind, const std::string& name) const;
  /// The names of the runs' pods and batch Jobs, of one run if `prefix` is given.
  Strings leftovers(const std::string& prefix = "") const;
  /// For as long as a loaded machine may need.
  static bool in_time(const std::function<bool()>& condition);
};

}  // namespace muster::test
