#include "backends/slurm/queue_watch.h"

#include <fmt/core.h>

namespace muster {

void QueueWatch::watch(Poller& poller) {
  if (!inquiry_ && current_time() >= next_look_) inquiry_.emplace(slurm::queue_query());
  if (inquiry_) {
    inquiry_->watch(poller);
  } else {
    poller.wake_by(next_look_);
  }
}

void QueueWatch::collect(std::vector<Event>& events) {
  // Each look takes slurmctld's lock on the jobs.
  constexpr Duration kBetweenLooks = std::chrono::seconds(5);
  if (!inquiry_ || !inquiry_->done()) return;
  const std::string_view answer = inquiry_->answer();
  // An answer that was cut off may end in half a line.
  const std::string rival = slurm::rival_in(answer.substr(0, answer.rfind('\n') + 1), held_);
  inquiry_.reset();
  next_look_ = rival.empty() ? current_time() + kBetweenLooks : Time::max();
  if (rival.empty()) return;
  events.emplace_back(RunHalted{
      {Reason::kInterrupted, fmt::format("muster gave way to job {}, which waits for nodes", rival)}});
}

}  // namespace muster
