#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "clients/slurm/client.h"

namespace muster::slurm {

struct JobInfo {
  std::string id;
  /// PENDING, RUNNING, TIMEOUT and so on.
  std::string state;
  /// Those that it holds.
  Strings nodes;
  int64_t cpus = 0;
  /// Slurm has chosen it for preemption. During a GraceTime it still runs, but its steps have been signalled.
  bool preempted = false;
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

/// By node, the GPUs that a running job holds. Throws CouldNotTest.
std::map<std::string, int> held_gpus(const Client& client, const std::string& id);
/// From `scontrol --details show job`.
std::map<std::string, int> parse_held_gpus(std::string_view output, const std::string& id);

/// The two halves of find_job, for callers that cannot block.
Strings job_query(const std::string& id);
std::optional<JobInfo> parse_job(std::string_view output, const std::string& id);
bool job_is_unknown(std::string_view errors);

/// What a job holds, in the terms in which others ask for it.
struct Holding {
  Strings nodes;
  /// Every partition that has one of the nodes.
  Strings partitions;
  std::string reservation;
};

/// Lists the jobs that wait.
Strings queue_query();
/// From that list, the id of a job that lacks nothing but nodes, and could use some of `held`; or empty.
std::string rival_in(std::string_view output, const Holding& held);

}  // namespace muster::slurm
