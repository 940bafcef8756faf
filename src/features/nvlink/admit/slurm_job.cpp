#include "features/nvlink/admit/slurm_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/hostlist.h"
#include "clients/slurm/client.h"
#include "model/cluster/slurm_fields.h"

namespace muster::nvlink {
namespace {

constexpr std::string_view kNoteMark = "muster: ";
constexpr std::string_view kOwnMark = " [own exclusions: ";

size_t count_among(const Strings& hosts, const Strings& others) {
  return std::ranges::count_if(hosts, [&](const std::string& host) { return contains(others, host); });
}

/// A clique in which the job already had a node also suits its constraints and its reservation.
const HostClique& best_clique(const std::vector<HostClique>& cliques, const Strings& refused,
                              const Strings& idle) {
  return *std::ranges::max_element(cliques, {}, [&](const HostClique& clique) {
    return std::pair(count_among(clique.hosts, refused) > 0, count_among(clique.hosts, idle));
  });
}

}  // namespace

RefusedJob::RefusedJob(slurm::Client slurm, const std::string& id) : slurm_(std::move(slurm)) {
  if (parse_int(id) < 1) throw InvalidInput("'{}' is not a job id", id);
  const std::string rows = slurm_.run({"squeue", "-h", "-r", "-t", "all", "-j", id, "-o", "%A %i"});
  for (const std::string_view row : split(rows, '\n')) {
    const std::vector<std::string_view> words = split_words(row);
    if (id_.empty() && words.size() == 2 && words[0] == id) id_ = words[1];
  }
  if (id_.empty()) throw CouldNotTest("Slurm has no job " + id);
}

void RefusedJob::tell(const std::string& why) {
  update(why, noted_exclusions(), {});
  slurm_.run({"scontrol", "notify", id_, std::string(kNoteMark) + why});
}

bool RefusedJob::await_requeue() {
  for (const Time limit = current_time() + std::chrono::minutes(2); current_time() < limit;) {
    const std::string state = field("%T");
    if (state != "PENDING" && state != "CONFIGURING" && state != "RUNNING" && state != "COMPLETING")
      return false;
    // Slurm revokes the job's credentials up to the second of the requeue, so it must start in a later one.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    if (state == "PENDING") return true;
  }
  throw CouldNotTest("Slurm has not requeued job {}", id_);
}

std::string RefusedJob::reroute(const CliqueMap& map, const Strings& refused) {
  const std::optional<Strings> noted = noted_exclusions();
  const Strings own = noted ? *noted : slurm::printed_hosts(field("%x"));
  const Strings all = partition_nodes({});
  Strings allowed = all;
  std::erase_if(allowed, [&](const std::string& node) { return contains(own, node); });
  const CliqueMap usable = restrict_to(map, allowed);

  const Strings required = slurm::printed_hosts(field("%n"));
  const Demand demand{static_cast<int>(parse_int(split(field("%D"), '-')[0]).value_or(std::ssize(refused))),
                      slurm::count_gpus(long_field("tres-per-job"))};
  Admission admission = admit_demand(usable, demand);
  if (admission.admitted && !required.empty()) {
    std::erase_if(admission.cliques, [&](const HostClique& clique) {
      return count_among(required, clique.hosts) < required.size();
    });
    admission.message = "no NVLink clique that is large enough has the nodes that it requires, " +
                        compress_hostlist(required);
  }

  const std::string cause = fmt::format("{} were not in one NVLink clique", compress_hostlist(refused));
  if (admission.cliques.empty()) {
    slurm_.run({"scontrol", "uhold", id_});
    std::string note =
        fmt::format("held, since {}: {}; `scontrol release {}` tries again", cause, admission.message, id_);
    update(note, std::nullopt, {"ExcNodeList=" + compress_hostlist(own), "StartTime=now"});
    return note;
  }
  const HostClique& target = best_clique(admission.cliques, refused, partition_nodes({"-t", "idle"}));
  std::set<std::string> excluded(own.begin(), own.end());
  excluded.insert(all.begin(), all.end());
  for (const std::string& host : target.hosts) excluded.erase(host);
  std::string note = fmt::format("re-routed to {}, clique {}, since {}", compress_hostlist(target.hosts),
                                 target.name, cause);
  update(note, own,
         {"ExcNodeList=" + compress_hostlist({excluded.begin(), excluded.end()}), "StartTime=now"});
  return note;
}

std::string RefusedJob::field(const std::string& format) const {
  return slurm::field_value(trim(slurm_.run({"squeue", "-h", "-t", "all", "-j", id_, "-o", format})));
}

std::string RefusedJob::long_field(const std::string& name) const {
  return slurm::field_value(trim(slurm_.run({"squeue", "-h", "-t", "all", "-j", id_, "-O", name + ":0"})));
}

std::optional<Strings> RefusedJob::noted_exclusions() const {
  const std::string comment = long_field("admin_comment");
  const size_t mark = comment.rfind(kOwnMark);
  if (mark == std::string::npos || !comment.ends_with(']')) return std::nullopt;
  const size_t start = mark + kOwnMark.size();
  const std::string list = comment.substr(start, comment.size() - start - 1);
  return list == "-" ? Strings() : slurm::printed_hosts(list);
}

Strings RefusedJob::partition_nodes(const Strings& filter) const {
  Strings words = {"sinfo", "-h", "-N", "-o", "%N", "-p", field("%P")};
  words.insert(words.end(), filter.begin(), filter.end());
  const std::string names = slurm_.run(words);
  const std::vector<std::string_view> nodes = split_words(names);
  return {nodes.begin(), nodes.end()};
}

void RefusedJob::update(const std::string& note, const std::optional<Strings>& own,
                        const Strings& settings) const {
  // The site may have a comment of its own there.
  std::string comment = long_field("admin_comment");
  comment = trim(comment.substr(0, comment.find(kNoteMark)));
  comment += fmt::format("{}{}{}", comment.empty() ? "" : " ", kNoteMark, note);
  if (own) comment += fmt::format("{}{}]", kOwnMark, own->empty() ? "-" : compress_hostlist(*own));
  Strings words = {"scontrol", "update", "JobId=" + id_, "AdminComment=" + comment};
  words.insert(words.end(), settings.begin(), settings.end());
  slurm_.run(words);
}

}  // namespace muster::nvlink
