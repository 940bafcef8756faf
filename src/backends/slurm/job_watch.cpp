#include "backends/slurm/job_watch.h"

#include <fmt/core.h>

#include "clients/slurm/jobs.h"

namespace muster {
namespace {

bool is_bad_news(const Event& event) {
  const auto* ended = std::get_if<JobEnded>(&event);
  if (ended == nullptr) return std::holds_alternative<NodeLost>(event);
  return ended->end.kind != JobEnd::Kind::kExited || !ended->end.status.ok();
}

/// Nothing if the job runs, or slurmctld is away and so cannot have ended it.
std::optional<Halt> halt_for(const std::string& id, std::string_view answer) {
  const std::optional<slurm::JobInfo> job = slurm::parse_job(answer, id);
  if (job && job->preempted) return Halt{Reason::kInterrupted, fmt::format("Slurm preempted job {}", id)};
  if (job ? job->running() || job->state == "RESIZING" : !slurm::job_is_unknown(answer)) return {};
  if (job && (job->state == "TIMEOUT" || job->reason == "TimeLimit"))
    return Halt{Reason::kDeadlineExceeded, fmt::format("Slurm job {} reached its time limit", id)};
  const bool telling = job && job->state != "COMPLETING";
  return Halt{Reason::kInterrupted,
              fmt::format("Slurm took job {} away{}", id, telling ? " (" + job->state + ")" : "")};
}

}  // namespace

void JobWatch::watch(Poller& poller) {
  if (inquiry_) {
    inquiry_->watch(poller);
  } else if (!asked_about_.empty()) {
    poller.wake_by(Time());
  }
}

void JobWatch::screen(std::vector<Event>& events) {
  std::vector<Event> passed;
  for (Event& event : events) (is_bad_news(event) ? waiting_ : passed).push_back(std::move(event));
  events = std::move(passed);
  if (!asked_about_.empty() && (!inquiry_ || inquiry_->done())) settle(events);
  if (asked_about_.empty() && !waiting_.empty()) ask();
}

void JobWatch::ask() {
  asked_about_ = std::exchange(waiting_, {});
  if (!ended_) inquiry_.emplace(slurm::job_query(job_));
}

void JobWatch::settle(std::vector<Event>& events) {
  const std::string answer = inquiry_ ? inquiry_->answer() : "";
  inquiry_.reset();
  if (auto halt = halt_for(job_, answer)) {
    ended_ = true;
    events.emplace_back(RunHalted{std::move(*halt)});
  }
  for (Event& event : std::exchange(asked_about_, {})) {
    if (auto* ended = std::get_if<JobEnded>(&event); ended != nullptr && ended_)
      ended->end = {.kind = JobEnd::Kind::kNotLaunched, .message = "its Slurm job had ended"};
    if (!ended_ || !std::holds_alternative<NodeLost>(event)) events.push_back(std::move(event));
  }
}

}  // namespace muster
