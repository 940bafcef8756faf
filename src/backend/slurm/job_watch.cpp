#include "backend/slurm/job_watch.h"

#include <fmt/core.h>

#include "base/error.h"
#include "slurm/jobs.h"

namespace muster {
namespace {

bool is_bad_news(const Event& event) {
  const auto* ended = std::get_if<JobEnded>(&event);
  if (ended == nullptr) return std::holds_alternative<NodeLost>(event);
  return ended->end.kind != JobEnd::Kind::kExited || !ended->end.status.ok();
}

/// Nothing if the job runs, or slurmctld is away and so cannot have ended it.
std::optional<Halt> halt_for(const std::string& id, std::string_view answer) {
  std::optional<slurm::JobInfo> job;
  for (const std::string_view line : split(answer, '\n')) {
    if (line.starts_with(id + "|")) job = slurm::parse_job(line);
  }
  if (job ? job->running() || job->state == "RESIZING" : !slurm::job_is_unknown(answer)) return {};
  if (job && (job->state == "TIMEOUT" || job->reason == "TimeLimit"))
    return Halt{Reason::kDeadlineExceeded, fmt::format("Slurm job {} reached its time limit", id)};
  const bool telling = job && job->state != "COMPLETING";
  return Halt{Reason::kInterrupted,
              fmt::format("Slurm took job {} away{}", id, telling ? " (" + job->state + ")" : "")};
}

}  // namespace

void JobWatch::watch(Poller& poller) {
  if (asked_about_.empty()) return;
  poller.wake_by(answer_pipe_ ? give_up_ : Time());
  poller.on_readable(answer_pipe_.get(), [this] {
    if (!read_some(answer_pipe_.get(), answer_)) answer_pipe_.close();
  });
}

void JobWatch::screen(std::vector<Event>& events) {
  std::vector<Event> passed;
  for (Event& event : events) (is_bad_news(event) ? waiting_ : passed).push_back(std::move(event));
  events = std::move(passed);
  if (!asked_about_.empty() && (!answer_pipe_ || current_time() >= give_up_)) settle(events);
  if (asked_about_.empty() && !waiting_.empty()) ask();
}

void JobWatch::ask() {
  constexpr Duration kLongestAnswer = std::chrono::seconds(15);
  asked_about_ = std::exchange(waiting_, {});
  answer_.clear();
  if (ended_) return;
  give_up_ = current_time() + kLongestAnswer;
  try {
    auto [ours, theirs] = make_pipe();
    ProcessSpec squeue = slurm::command(slurm::job_query(job_));
    squeue.output = squeue.errors = theirs.get();
    query_.emplace(squeue);
    answer_pipe_ = std::move(ours);
    set_nonblocking(answer_pipe_.get());
  } catch (const CouldNotTest& error) {
    answer_ = error.what();
  }
}

void JobWatch::settle(std::vector<Event>& events) {
  answer_pipe_.close();
  query_.reset();
  if (auto halt = halt_for(job_, answer_)) {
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
