#include "backends/slurm/run_allocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/poller.h"

namespace muster {

RunAllocation::RunAllocation(const slurm::Client& client, const SlurmSettings& settings,
                             const SlurmScope& scope, Strings nodes, std::optional<size_t> count)
    : client_(client), settings_(settings), scope_(scope) {
  if (scope.job()) {
    take_job(scope.job());
    return;
  }
  borrow_drained(nodes);
  do {
    allocation_.reset();
    if (nodes.size() < count.value_or(1)) {
      throw CouldNotTest("Slurm has too few of the nodes in service; {}: {}", dropped_.begin()->first,
                         dropped_.begin()->second);
    }
    allocation_.emplace(client_, salloc_flags(nodes, count));
  } while (!wait_in_queue(nodes, !count));
  if (queueing_) queueing_->time = current_time() - asked_;
  take_job(slurm::find_job(client_, allocation_->id()));
}

void RunAllocation::take_job(const std::optional<slurm::JobInfo>& job) {
  if (!job || !job->alive()) throw CouldNotTest("Slurm ended the job as soon as it had begun");
  job_ = *job;
  std::ranges::sort(job_.nodes);
  if (scope_.job()) gpus_ = slurm::held_gpus(client_, job_.id);
}

void RunAllocation::borrow_drained(Strings& nodes) {
  std::map<std::string, std::string> reasons;
  for (const std::string& node : nodes) {
    if (scope_.may_borrow(node)) reasons[node] = scope_.table().nodes.at(node).reason;
  }
  if (reasons.empty()) return;
  try {
    loan_.emplace(client_, reasons, settings_.reservation);
    client_.notify(fmt::format("Testing {} that muster had drained, in the reservation {}",
                               count_of(reasons.size(), "node"), loan_->reservation()));
  } catch (const CouldNotTest& error) {
    for (const auto& [node, reason] : reasons)
      dropped_[node] = fmt::format("muster drained it, and cannot take it back to test it: {}", error.what());
    std::erase_if(nodes, [&](const std::string& node) { return reasons.contains(node); });
  }
}

Strings RunAllocation::salloc_flags(const Strings& nodes, std::optional<size_t> count) const {
  const std::string partition = scope_.partition_of(nodes);
  // With --no-kill a node's death leaves the others to the run.
  Strings flags = {"--job-name=muster",
                   "--exclusive",
                   "--mem=0",
                   "--no-kill",
                   "--no-bell",
                   "--partition=" + partition,
                   fmt::format("--nodes={}", count.value_or(nodes.size()))};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) flags.push_back(fmt::format("{}={}", flag, value));
  };
  const std::set<std::string> wanted(nodes.begin(), nodes.end());
  Strings others;
  int gpus = scope_.table().nodes.at(nodes[0]).gpus;
  for (const auto& [name, node] : scope_.table().nodes) {
    if (wanted.contains(name)) {
      if (node.gpus != gpus) gpus = 0;
    } else if (contains(node.partitions, partition)) {
      others.push_back(name);
    }
  }
  // Slurm refuses a job that spans more blocks than its size needs, unless it is cut into segments, and
  // those do not go with a node list. 23.11 has blocks, but no segments.
  const bool segments = !count && scope_.topologies().has_blocks(partition) &&
                        !client_.config()["SLURM_VERSION"].starts_with("23.");
  const bool by_exclusion = count || segments;
  add(by_exclusion ? "--exclude" : "--nodelist", compress_hostlist(by_exclusion ? others : nodes));
  if (segments) add("--segment", "1");
  // An exclusive job gets every GPU, but sites refuse one that asks for none. Its steps would get no more
  // than it asked for, so it cannot ask where the nodes differ.
  if (gpus > 0) add("--gres", fmt::format("gpu:{}", gpus));
  add("--account", settings_.account);
  add("--qos", settings_.qos);
  add("--reservation", loan_ ? loan_->reservation() : settings_.reservation);
  if (settings_.time_limit)
    add("--time", std::to_string(std::chrono::ceil<std::chrono::minutes>(*settings_.time_limit).count()));
  flags.insert(flags.end(), settings_.salloc_args.begin(), settings_.salloc_args.end());
  return flags;
}

bool RunAllocation::wait_in_queue(Strings& nodes, bool needs_all) {
  // The grant arrives by itself. Asking slurmctld only explains the wait, so it gets rarer.
  constexpr Duration kLongestPause = std::chrono::seconds(30);
  const Time give_up = settings_.queue_timeout ? asked_ + *settings_.queue_timeout : Time::max();
  for (Duration pause = std::chrono::seconds(1);; pause = std::min(pause * 3 / 2, kLongestPause)) {
    if (allocation_->await_nodes(std::min(give_up, current_time() + pause))) return true;
    if (interrupt_signal() != 0) throw CouldNotTest("interrupted while queued; the job is withdrawn");
    const auto job = slurm::find_job(client_, allocation_->id());
    if (job) note_reason(*job);
    if (current_time() >= give_up) {
      throw CouldNotTest("still queued after {}{}; the job is withdrawn",
                         format_duration(*settings_.queue_timeout),
                         queueing_ ? ": " + queueing_->reason : "");
    }
    if (!needs_all || !job || !job->pending()) continue;
    const slurm::NodeTable now = slurm::list_nodes(client_);
    const auto left_service = [&](const std::string& node) {
      const auto known = now.nodes.find(node);
      const std::string cause =
          known == now.nodes.end() ? "Slurm no longer lists it" : known->second.obstacle();
      if (cause.empty()) return false;
      client_.notify(fmt::format("Going on without {}: {}", node, cause));
      dropped_[node] = cause;
      return true;
    };
    if (std::erase_if(nodes, left_service) > 0) return false;
  }
}

void RunAllocation::note_reason(const slurm::JobInfo& job) {
  if (job.hopeless())
    throw CouldNotTest("Slurm would never start job {} as it is asked for: {}", job.id, job.reason);
  // Until the scheduler has looked at the job, as at a site that defers this, it has not been made to wait.
  // Nor has it while a node that we took back waits for its reservation to start, or for Slurm to hear from
  // it.
  constexpr Duration kTimeToRejoin = std::chrono::minutes(1);
  const bool rejoins = loan_ && current_time() < asked_ + kTimeToRejoin;
  if (settings_.when_idle && job.pending() && !job.reason.empty() && job.reason != "SchedDefer" && !rejoins)
    throw CouldNotTest("the idle nodes are not to be had at once: {}; the job is withdrawn", job.reason);
  const std::string reason = job.state == "CONFIGURING" ? "nodes are booting" : job.reason;
  if (reason.empty() || (queueing_ && queueing_->reason == reason)) return;
  queueing_ = {.reason = reason};
  client_.notify(fmt::format("Queued as job {}: {}", job.id, reason));
}

std::string RunAllocation::lacks(const std::string& node) const {
  if (std::ranges::binary_search(job_.nodes, node)) return "";
  const auto dropped = dropped_.find(node);
  return dropped != dropped_.end() ? dropped->second : "it is not in job " + job_.id;
}

bool RunAllocation::shares_nodes() const {
  int64_t cpus = 0;
  for (const std::string& node : job_.nodes) {
    if (const auto known = scope_.table().nodes.find(node); known != scope_.table().nodes.end())
      cpus += known->second.cpus;
  }
  return !allocation_ && job_.cpus < cpus;
}

bool RunAllocation::holds_whole_cluster() const {
  return !shares_nodes() && std::ranges::all_of(scope_.table().nodes, [&](const auto& entry) {
    const auto& [name, node] = entry;
    // A node that is on its way out of service still runs its jobs.
    const bool empty =
        !node.obstacle().empty() && !node.state.starts_with("draining") && !node.state.starts_with("failing");
    return empty || std::ranges::binary_search(job_.nodes, name);
  });
}

slurm::Holding RunAllocation::holding() const {
  std::set<std::string> partitions;
  for (const auto& [name, node] : scope_.table().nodes) {
    if (std::ranges::binary_search(job_.nodes, name))
      partitions.insert(node.partitions.begin(), node.partitions.end());
  }
  return {job_.nodes, {partitions.begin(), partitions.end()}, settings_.reservation};
}

Strings RunAllocation::end() {
  Strings troubles = {allocation_ ? allocation_->release() : "", loan_ ? loan_->give_back() : ""};
  std::erase(troubles, "");
  return troubles;
}

}  // namespace muster
