#include "backends/slurm/step_jobs.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/common/process_jobs.h"
#include "base/error.h"

namespace muster {

void StepJobs::start(const std::string& job, slurm::StepSpec spec, bool stand_alone) {
  Strings members = stand_alone ? spec.tasks : Strings(spec.tasks.size());
  members.emplace_back();
  Running& running = jobs_.try_emplace(job, ProcessGroup(job, members)).first->second;
  for (size_t task = 0; task < spec.tasks.size(); ++task) running.first_tasks.emplace(spec.tasks[task], task);
  running.imports_image = std::ranges::any_of(
      spec.flags, [](const std::string& flag) { return flag.starts_with("--container-image"); });
  try {
    running.step.emplace(std::move(spec));
  } catch (const CouldNotTest& error) {
    for (size_t member = members.size(); member-- > 0;) running.gang.not_launched(member, error.what());
  }
}

void StepJobs::stop(const std::string& job) {
  if (const auto running = jobs_.find(job); running != jobs_.end()) running->second.gang.request_stop();
}

void StepJobs::watch(Poller& poller) {
  for (auto& [job, running] : jobs_) {
    if (running.step && running.gang.begin_stop()) running.step->stop();
    if (running.step) running.step->watch(poller);
    poller.wake_by(!running.step || running.step->status() ? Time() : running.gang.stop_due());
  }
}

void StepJobs::collect(std::vector<Event>& events) {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    Running& running = job->second;
    ProcessGroup& gang = running.gang;
    const size_t srun = gang.nodes().size() - 1;
    if (running.step) {
      gang.output(srun, running.step->take_output());
      for (const slurm::TaskReport& report : running.step->take_reports()) {
        const auto first = running.first_tasks.find(report.node);
        if (report.status && first != running.first_tasks.end() && first->second + report.index < srun)
          gang.exited(first->second + report.index, status_from_shell(*report.status));
      }
      // pyxis unpacks the image before a task begins, which may take longer than the test.
      const bool waits = running.imports_image && !running.step->all_begun() && !running.step->status();
      if (std::exchange(running.blocked, waits) != waits)
        events.emplace_back(JobBlocked{job->first, waits ? "pyxis is importing the image" : "", true});
      if (running.step->status()) finish(running);
    }
    gang.report(events);
    job = gang.done() ? jobs_.erase(job) : std::next(job);
  }
}

void StepJobs::finish(Running& running) {
  const slurm::Step& step = *running.step;
  ProcessGroup& gang = running.gang;
  const size_t srun = gang.nodes().size() - 1;
  const ExitStatus status = *step.status();
  if (step.abandoned()) abandoned_.push_back(step.id());
  if (!status.ok() && !step.errors().empty()) gang.output(srun, "\n" + step.errors());
  if (const auto failures = step.failed_launches(); !failures.empty()) {
    gang.not_launched(srun, fmt::format("on {}: {}", failures.begin()->first, failures.begin()->second));
  } else if (step.id().empty()) {
    const std::string said = slurm::complaint_in(step.errors());
    gang.not_launched(srun, "srun: " + (said.empty() ? "it " + status.describe() : said));
  }
  // A task that Slurm killed could not report, and which one was the cause is not known.
  const ExitStatus unreported{.code = status.ok() ? 1 : std::max(status.code, 1)};
  for (size_t task = 0; task < srun; ++task) gang.exited(task, unreported);
  gang.exited(srun, {});
}

Strings StepJobs::close() {
  for (const auto& [job, running] : jobs_) {
    if (running.step && !running.step->id().empty()) abandoned_.push_back(running.step->id());
  }
  jobs_.clear();
  return std::exchange(abandoned_, {});
}

}  // namespace muster
