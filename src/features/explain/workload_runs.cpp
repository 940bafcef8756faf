#include "features/explain/workload_runs.h"

#include "features/explain/explanation.h"
#include "features/explain/files.h"
#include "model/manifest/workload_run.h"
#include "run/engine/run.h"
#include "run/journal/state_folder.h"

namespace muster::explain {

Strings explain_failed_jobs(const Run& run, const std::string& folder) {
  // Each costs a pass over its log.
  constexpr int kMostJobs = 3;
  Strings sentences;
  int read = 0;
  for (const Workflow& workflow : run.workflows) {
    for (const Job& job : workflow.jobs) {
      if (workflow.spec.category != kWorkloadRunCategory || !job.result || job.result->workload_succeeded)
        continue;
      if (read++ == kMostJobs) return sentences;
      try {
        Evidence evidence{.nodes = job.trial.nodes};
        read_paths({log_path(folder, job.name)}, evidence);
        const Explanation explanation = explain_job(evidence);
        if (explanation.cause == Cause::kNone ||
            (explanation.cause == Cause::kUnknown && explanation.suspects.empty()))
          continue;
        sentences.push_back(
            fmt::format("The log of {} shows the cause `{}`: {} `muster explain` on it gives the lines.",
                        job.name, name_of(explanation.cause), explanation.summary));
      } catch (const InvalidInput&) {
        // The log is gone, or says nothing.
        continue;
      }
    }
  }
  return sentences;
}

}  // namespace muster::explain
