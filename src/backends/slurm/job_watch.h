#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/slurm/inquiry.h"
#include "run/engine/backend.h"

namespace muster {

/// When Slurm ends a job, at its time limit or for a more urgent one, all its processes die as they would on
/// a faulty node. So failures are held back until Slurm has said whether the job still runs. It never blocks.
class JobWatch {
 public:
  explicit JobWatch(std::string job) : job_(std::move(job)) {}

  void watch(Poller& poller);
  /// Call after each turn of the poller. Takes the failures out of `events`, and adds what has been cleared:
  /// after a RunHalted, if the job was the cause.
  void screen(std::vector<Event>& events);
  bool holds_news() const { return !asked_about_.empty() || !waiting_.empty(); }

 private:
  void ask();
  void settle(std::vector<Event>& events);

  std::string job_;
  /// Only a question asked after the failure can clear it.
  std::vector<Event> asked_about_;
  std::vector<Event> waiting_;
  std::optional<slurm::Inquiry> inquiry_;
  bool ended_ = false;
};

}  // namespace muster
