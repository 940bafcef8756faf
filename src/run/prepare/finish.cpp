#include "run/prepare/finish.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/logging/log.h"

namespace muster {

Run finish_run(Run run, Backend& backend, Journal& journal, const RunHistory& history, FabricAdviser* fabric,
               const RunObserver& observer, std::vector<Event> first_events) {
  const Time began = backend.now();
  const auto log_and_observe = [&](const Run& state, const Changes& changes, Time now) {
    for (const JobIndex index : changes.jobs) {
      const Job& job = state.workflows[index.workflow].jobs[index.job];
      if (!logs_verbosely()) break;
      log_debug(fmt::format("job {} on {}: {}", job.name, brief_hostlist(job.trial.nodes),
                            job.result ? name_of(job.result->reason) : "no result yet"));
    }
    observer(state, changes, now);
  };
  run = drive(std::move(run), backend, journal, log_and_observe, std::move(first_events));
  try {
    if (fabric != nullptr) journal.record(run, fabric->settle(run, began));
  } catch (const CouldNotTest& error) {
    run.status.warnings.push_back(
        fmt::format("what the partition controller said was not stored: {}", error.what()));
  }
  history.remember(run, journal);
  return run;
}

}  // namespace muster
