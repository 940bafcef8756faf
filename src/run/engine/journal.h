#pragma once

#include <set>
#include <string>
#include <string_view>

#include "run/engine/run.h"

namespace muster {

/// The parts of a Run that one step of the engine changed.
struct Changes {
  std::set<JobIndex> jobs;
  std::set<size_t> concluded_workflows;
  bool status = false;

  bool empty() const { return jobs.empty() && concluded_workflows.empty() && !status; }
};

/// Where a run is kept, so that it survives its process.
class Journal {
 public:
  virtual ~Journal() = default;

  /// Stores the changes, all or none, before it returns. Throws CouldNotTest.
  virtual void record(const Run& run, const Changes& changes) = 0;
  /// Keeps a job's raw output, redacted, for people to read. No verdict depends on it, so it never throws.
  virtual void append_log(const std::string& job, std::string_view text) = 0;
};

}  // namespace muster
