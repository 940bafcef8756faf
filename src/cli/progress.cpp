#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/hostlist.h"
#include "cli/output.h"

namespace muster::cli {

ProgressDisplay::ProgressDisplay() : terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressDisplay::~ProgressDisplay() { erase_status(); }

void ProgressDisplay::update(const Run& run, const Changes& changes, Time now) {
  for (const auto& [workflow, index] : changes.jobs) {
    const Job& job = run.workflows[workflow].jobs[index];
    if (job.round > round_) announce_round(run, workflow, job);
    if (job.result && !job.passed() && !run.status.halt)
      mention(job, name_of(job.result->reason), job.result->message);
    if (job.flight && !job.flight->blocked.empty()) mention(job, "blocked", job.flight->blocked);
  }
  if (run.status.halt && !std::exchange(halt_announced_, true))
    say(fmt::format("{}: ending all jobs", run.status.halt->message));
  if (run.status.ended) return erase_status();
  if (terminal_ && round_ > 0 &&
      (!status_shown_ || current_time() - last_drawn_ > std::chrono::milliseconds(100)))
    draw_status(run, now);
}

void ProgressDisplay::announce_round(const Run& run, size_t workflow, const Job& job) {
  round_ = job.round;
  workflow_ = workflow;
  mentioned_.clear();
  const auto jobs = std::ranges::count(run.workflows[workflow].jobs, round_, &Job::round);
  say(fmt::format("[{}/{}] {}: round {}, {}", workflow + 1, run.workflows.size(),
                  run.workflows[workflow].spec.category, round_, count_of(jobs, "job")));
}

void ProgressDisplay::mention(const Job& job, std::string_view state, const std::string& message) {
  constexpr size_t kMostForARound = 10;
  if (mentioned_.size() > kMostForARound || !mentioned_.insert(job.name + std::string(state)).second) return;
  say(mentioned_.size() > kMostForARound
          ? "  and more; the report names them all"
          : fmt::format("  {}: {}: {}", brief_hostlist(job.trial.nodes), state, message));
}

void ProgressDisplay::draw_status(const Run& run, Time now) {
  constexpr size_t kBarWidth = 20;
  size_t total = 0;
  size_t done = 0;
  size_t running = 0;
  size_t failed = 0;
  for (const Job& job : run.workflows[workflow_].jobs) {
    if (job.round != round_) continue;
    ++total;
    if (job.result) ++done;
    if (!job.result && job.attempts > 0) ++running;
    if (job.failed()) ++failed;
  }
  std::string line =
      fmt::format("[{:.<{}}] {} of {} done, {} running, {} failed, {}",
                  std::string(kBarWidth * done / std::max<size_t>(total, 1), '#'), kBarWidth, done,
                  count_of(total, "job"), running, failed,
                  format_duration(std::chrono::floor<std::chrono::seconds>(now - run.header.started)));
  // A line that wraps could not be erased.
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line.resize(std::min<size_t>(line.size(), size.ws_col - 1));
  write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  status_shown_ = true;
  last_drawn_ = current_time();
}

void ProgressDisplay::say(const std::string& line) {
  erase_status();
  print_notice("", printable(line));
}

void ProgressDisplay::erase_status() {
  if (std::exchange(status_shown_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace muster::cli
