#pragma once

#include <string>
#include <utility>
#include <vector>

#include "backends/kubernetes/pod_state.h"
#include "run/engine/backend.h"

namespace muster::kubernetes {

/// Sums up why a job's pods do not all run, and tells the engine whenever that has changed.
class Blockage {
 public:
  explicit Blockage(std::string job) : job_(std::move(job)) {}

  /// A block counts for more than a usual wait, and the first of a kind for more than the rest. `node` may be
  /// empty.
  void add(const std::string& node, const PodStatus& standing) {
    const bool routine = standing.stage == PodStage::kStarting;
    if (!routine && standing.stage != PodStage::kBlocked) return;
    if (!next_.message.empty() && (routine || !next_.routine)) return;
    next_ = {job_, node.empty() || routine ? standing.message : "on " + node + ": " + standing.message,
             routine};
  }

  /// Reports what was added since the last call. With nothing added, the job's clocks run.
  void report(std::vector<Event>& events) {
    next_.job = job_;
    if (!reported_ || next_.message != reported_->message || next_.routine != reported_->routine)
      events.emplace_back(next_);
    reported_ = std::exchange(next_, {});
  }

 private:
  std::string job_;
  JobBlocked next_;
  std::optional<JobBlocked> reported_;
};

}  // namespace muster::kubernetes
