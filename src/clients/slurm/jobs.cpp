#include "clients/slurm/jobs.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "clients/slurm/client.h"
#include "model/cluster/slurm_fields.h"

namespace muster::slurm {
namespace {

Strings nodes_in_field(std::string_view field) {
  return field_value(field).empty() ? Strings() : printed_hosts(field);
}

/// Any other reason, such as a dependency or a limit, would hold the job back on an empty cluster too.
bool is_want_of_nodes(std::string_view reason) {
  return reason == "Resources" || reason == "Priority" || contains(reason, "reserved for other job") ||
         contains(reason, "reserved for jobs in higher priority partitions");
}

}  // namespace

bool JobInfo::alive() const {
  return contains({"PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING"},
                  state);
}

bool JobInfo::hopeless() const {
  return pending() &&
         contains({"PartitionNodeLimit", "PartitionTimeLimit", "PartitionConfig", "BadConstraints",
                   "InvalidAccount", "InvalidQOS", "AccountNotAllowed", "QOSNotAllowed", "ReservationDeleted",
                   "QOSMaxNodePerJobLimit", "AssocMaxNodePerJobLimit", "QOSMaxWallDurationPerJobLimit",
                   "AssocMaxWallDurationPerJobLimit", "QOSMaxGRESPerJob", "AssocMaxGRESPerJob"},
                  reason);
}

std::string surrounding_job() {
  const char* id = std::getenv("SLURM_JOB_ID");
  return id == nullptr ? "" : id;
}

std::optional<JobInfo> find_job(const Client& client, const std::string& id) {
  try {
    return parse_job(client.run(job_query(id)), id);
  } catch (const CouldNotTest& error) {
    if (job_is_unknown(error.what())) return {};
    throw;
  }
}

Strings job_query(const std::string& id) {
  // PreemptTime has no format letter. A width of 0 cuts nothing off.
  return {"squeue",       "--noheader",
          "--all",        "--states=all",
          "--jobs=" + id, "--Format=JobID:0|,State:0|,NodeList:0|,NumCPUs:0|,PreemptTime:0|,Reason:0"};
}

std::optional<JobInfo> parse_job(std::string_view output, const std::string& id) {
  // One element of an array has the array's own id, and squeue then lists them all.
  for (const std::string_view line : split(output, '\n')) {
    const auto fields = split(trim(line), '|');
    if (fields.size() < 6 || fields[0] != id) continue;
    return JobInfo{
        .id = id,
        .state = std::string(fields[1]),
        .nodes = nodes_in_field(fields[2]),
        .cpus = parse_int(fields[3]).value_or(0),
        .preempted = !fields[4].empty() && std::isdigit(static_cast<unsigned char>(fields[4][0])) != 0,
        .reason = fields[5] == "None" ? "" : std::string(fields[5])};
  }
  return {};
}

std::map<std::string, int> held_gpus(const Client& client, const std::string& id) {
  return parse_held_gpus(client.run({"scontrol", "--details", "show", "job", id}), id);
}

std::map<std::string, int> parse_held_gpus(std::string_view output, const std::string& id) {
  std::map<std::string, int> held;
  bool is_ours = false;
  for (const std::string_view line : split(output, '\n')) {
    // "Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:4(IDX:0-3)". An array's id brings its other elements too.
    const auto words = split_words(line);
    if (line.starts_with("JobId=")) is_ours = words[0] == "JobId=" + id;
    if (!is_ours || words.size() < 2 || !words[0].starts_with("Nodes=") || !words[1].starts_with("CPU_IDs="))
      continue;
    const int gpus = words.back().starts_with("GRES=") ? count_gpus(words.back().substr(5)) : 0;
    for (std::string& node : printed_hosts(words[0].substr(6))) held[std::move(node)] = gpus;
  }
  return held;
}

bool job_is_unknown(std::string_view errors) { return contains(errors, "Invalid job id"); }

Strings queue_query() {
  return {"squeue", "--noheader", "--all", "--states=PENDING", "--format=%A|%P|%v|%D|%n|%x|%r"};
}

std::string rival_in(std::string_view output, const Holding& held) {
  const std::set<std::string> ours(held.nodes.begin(), held.nodes.end());
  const auto is_ours = [&](const std::string& node) { return ours.contains(node); };
  const auto has_ours = [&](std::string_view partition) { return contains(held.partitions, partition); };
  for (const std::string_view line : split(output, '\n')) {
    const auto fields = split(trim(line), '|');
    if (fields.size() < 7 || !is_want_of_nodes(fields[6])) continue;
    if (std::ranges::none_of(split(fields[1], ','), has_ours)) continue;
    if ((fields[2] == "(null)" ? "" : fields[2]) != held.reservation) continue;
    const Strings named = nodes_in_field(fields[4]);
    const bool takes_any = parse_int(fields[3]).value_or(kMaxHostlistNames) > std::ssize(named);
    if (std::ranges::any_of(named, is_ours) ||
        (takes_any && std::ranges::count_if(nodes_in_field(fields[5]), is_ours) < std::ssize(ours)))
      return std::string(fields[0]);
  }
  return "";
}

}  // namespace muster::slurm
