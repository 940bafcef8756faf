#include "backends/slurm/scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/sources.h"

namespace muster {
namespace {

slurm::JobInfo running_job(const slurm::Client& client, const std::string& id) {
  if (parse_int(own_environment()["SLURM_STEP_NUM_TASKS"]).value_or(1) > 1)
    throw InvalidInput("muster starts its own steps: run it once in the job, not as each task of an srun");
  const auto job = slurm::find_job(client, id);
  if (job && job->running()) return *job;
  throw CouldNotTest("SLURM_JOB_ID names job {}, which {}; unset it to have muster allocate nodes", id,
                     job ? "is " + job->state : "Slurm does not know");
}

/// A node that is powered down, or planned for a job, is not to be had at once.
bool is_idle(const slurm::NodeInfo& node) { return node.unused() && node.flags().empty(); }

}  // namespace

SlurmScope::SlurmScope(const slurm::Client& client, const BackendConfig& config)
    : client_(client), config_(config), table_(slurm::list_nodes(client)), topologies_(client) {
  const SlurmSettings& settings = config.slurm;
  if (!settings.partition.empty() && !contains(table_.partitions(), settings.partition)) {
    throw InvalidInput("Slurm has no partition '{}'; {}", settings.partition,
                       suggest(settings.partition, table_.partitions()));
  }
  if (const std::string id = slurm::surrounding_job(); !id.empty() && !settings.own_job) {
    job_ = running_job(client, id);
    fenced_ = job_->nodes;
  } else {
    read_reservations();
  }
  if (fenced_) std::ranges::sort(*fenced_);
}

void SlurmScope::read_reservations() {
  const std::string& chosen = config_.slurm.reservation;
  Strings names;
  for (const slurm::Reservation& reservation : slurm::list_reservations(client_)) {
    names.push_back(reservation.name);
    if (reservation.name == chosen) fenced_ = reservation.nodes;
    for (const std::string& node : reservation.active ? reservation.nodes : Strings())
      reserved_[node] = reservation.name;
  }
  if (chosen.empty() || fenced_) return;
  throw InvalidInput("Slurm has no reservation '{}'{}", chosen,
                     names.empty() ? "" : "; " + suggest(chosen, names));
}

Strings SlurmScope::unlisted_nodes() const {
  const std::string& chosen = config_.slurm.partition;
  if (fenced_ && (job_ || chosen.empty())) return *fenced_;
  const Strings all = table_.partitions();
  const std::string partition = !chosen.empty()   ? chosen
                                : all.size() == 1 ? all[0]
                                                  : table_.default_partition;
  if (partition.empty())
    throw InvalidInput("Slurm has no default partition; give --partition: " + join(all, ", "));
  Strings names;
  for (const auto& [name, node] : table_.nodes) {
    if (contains(node.partitions, partition) && (!fenced_ || std::ranges::binary_search(*fenced_, name)))
      names.push_back(name);
  }
  if (chosen.empty() && names.size() < table_.nodes.size()) {
    client_.notify(fmt::format("Taking the default partition, {}; --partition reaches the other {}",
                               partition, count_of(table_.nodes.size() - names.size(), "node")));
  }
  return names;
}

Cluster SlurmScope::described_nodes() const {
  using topology::Basis;
  std::optional<topology::Graph> given;
  if (!config_.inventory.empty()) given = topology::read_source(config_.inventory, config_.inventory_source);
  std::vector<topology::Source> sources;
  // Cables reach hosts that run no jobs, so they only say where Slurm's nodes hang.
  if (!given || given->basis == Basis::kCables)
    sources.push_back({"sinfo", {.cluster = topology::cluster_of(unlisted_nodes())}});
  if (given) sources.push_back({config_.inventory_source, std::move(*given)});
  return topology::whole_cluster(topology::merge(std::move(sources)));
}

Cluster SlurmScope::cluster() const {
  Cluster cluster = slurm::complete_nodes(described_nodes(), table_, topologies_);
  for (const Node& listed : cluster.nodes()) {
    Node& node = *cluster.find(listed.name);
    if (config_.inventory_source == "--hosts" && !table_.nodes.contains(node.name))
      throw InvalidInput("--hosts: Slurm has no node '{}'", node.name);
    if (node.not_ready.empty()) node.not_ready = obstacle(node.name);
  }
  return cluster;
}

std::string SlurmScope::obstacle(const std::string& node) const {
  const SlurmSettings& settings = config_.slurm;
  const bool inside = fenced_ && std::ranges::binary_search(*fenced_, node);
  // A job keeps a node that is being drained.
  if (job_) return inside ? "" : "it is not in job " + job_->id;
  const auto known = table_.nodes.find(node);
  if (known == table_.nodes.end()) return "Slurm has no such node in any partition";
  const slurm::NodeInfo& info = known->second;
  if (fenced_ && !inside) return "it is not in the reservation " + settings.reservation;
  if (!settings.partition.empty() && !contains(info.partitions, settings.partition))
    return "it is not in the partition " + settings.partition;
  if (reserved_.contains(node) && !inside) return "it is reserved; give --reservation " + reserved_.at(node);
  if (std::string cause = topologies_.obstacle(partition_of({node}), node); !cause.empty()) return cause;
  if (settings.when_idle && !is_idle(info)) return "it is not idle, but " + info.state;
  if (may_borrow(node)) return "";
  if (info.drained_by_muster() && info.responds()) return info.obstacle() + "; --drain tests it again";
  return info.obstacle();
}

bool SlurmScope::may_borrow(const std::string& node) const {
  const auto known = table_.nodes.find(node);
  return config_.drain_percent && !job_ && known != table_.nodes.end() && known->second.drained_by_muster() &&
         known->second.responds();
}

std::string SlurmScope::partition_of(const Strings& nodes) const {
  if (!config_.slurm.partition.empty()) return config_.slurm.partition;
  Strings fitting = nodes.empty() ? table_.partitions() : table_.nodes.at(nodes[0]).partitions;
  std::ranges::sort(fitting);
  for (const std::string& node : nodes) {
    std::erase_if(fitting,
                  [&](const std::string& one) { return !contains(table_.nodes.at(node).partitions, one); });
  }
  if (fitting.empty()) {
    throw InvalidInput("no one partition holds all of {}; test them by --partition: {}",
                       compress_hostlist(nodes), join(table_.partitions(), ", "));
  }
  return contains(fitting, table_.default_partition) ? table_.default_partition : fitting[0];
}

}  // namespace muster
