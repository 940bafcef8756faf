#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slurm/client.h"

namespace muster::slurm {

struct JobInfo {
  std::string id;
  /// PENDING, RUNNING, TIMEOUT and so on.
  std::string state;
  /// Those that it holds.
  Strings nodes;
  int64_t cpus = 0;
  /// Why it waits, or why it ended. Empty if Slurm gives no reason.
  std::string reason;

  bool pending() const { return state == "PENDING"; }
  bool running() const { return state == "RUNNING"; }
  /// It waits for nodes or holds them, and nothing has yet begun to end it.
  bool alive() const;
  /// It waits for something that waiting cannot bring, such as a partition with other limits.
  bool hopeless() const;
};

/// The job that this process runs in, or empty.
std::string surrounding_job();

/// Nothing if slurmctld has forgotten the job, or never knew it. Throws CouldNotTest.
std::optional<JobInfo> find_job(const Client& client, const std::string& id);

/// The two halves of find_job, for callers that cannot block.
Strings job_query(const std::string& id);
std::optional<JobInfo> parse_job(std::string_view output);
bool job_is_unknown(std::string_view errors);

}  // namespace muster::slurm
