#include "slurm/jobs.h"

#include <cstdlib>

#include "base/error.h"
#include "base/hostlist.h"

namespace muster::slurm {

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
    return parse_job(client.run(job_query(id)));
  } catch (const CouldNotTest& error) {
    if (job_is_unknown(error.what())) return {};
    throw;
  }
}

Strings job_query(const std::string& id) {
  return {"squeue", "--noheader", "--all", "--states=all", "--jobs=" + id, "--format=%A|%T|%N|%C|%r"};
}

std::optional<JobInfo> parse_job(std::string_view output) {
  const auto fields = split(trim(output.substr(0, output.find('\n'))), '|');
  if (fields.size() < 5) return {};
  return JobInfo{.id = std::string(fields[0]),
                 .state = std::string(fields[1]),
                 .nodes = fields[2].empty() || fields[2] == "n/a" ? Strings() : expand_hostlist(fields[2]),
                 .cpus = parse_int(fields[3]).value_or(0),
                 .reason = fields[4] == "None" ? "" : std::string(fields[4])};
}

bool job_is_unknown(std::string_view errors) { return contains(errors, "Invalid job id"); }

}  // namespace muster::slurm
