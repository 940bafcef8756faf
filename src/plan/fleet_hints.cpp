#include "plan/fleet_hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "measure/metrics.h"

namespace muster {
namespace {

/// Whether the cohort's workload sets a variable to `value`, by the catalog's doing or the user's.
bool workload_sets(const Cohort& cohort, const char* variable, std::string_view value) {
  const Environment env = make_command(cohort.workload, {}).env;
  const auto found = env.find(variable);
  return found != env.end() && found->second == value;
}

/// Nothing for a group that uses both NVLink between nodes and the network, or may do so.
std::optional<DataPath> path_of(const Cohort& cohort, const Trial& trial, bool mnnvl_by_default) {
  if (trial.nodes.size() == 1) return DataPath::kNode;
  if (!trial.mnnvl.value_or(mnnvl_by_default)) return DataPath::kNetwork;
  std::set<std::string_view> cliques;
  for (const std::string& node : trial.nodes) {
    const auto found = cohort.published.cliques.find(node);
    if (found == cohort.published.cliques.end()) return std::nullopt;
    cliques.insert(found->second);
  }
  if (cliques.size() == 1) return DataPath::kNvlink;
  return cliques.size() == trial.nodes.size() ? std::optional(DataPath::kNetwork) : std::nullopt;
}

const PublishedFigure* lowest_comparable(const Cohort& cohort, const Job& job, bool mnnvl_by_default) {
  // Bandwidth has levelled off by 4 GiB, which a sweep rounds down a little to fit its ranks.
  constexpr uint64_t kLeastMessageBytes = 4'000'000'000;
  const std::vector<uint64_t>& sizes = job.result->observation.sweep.size_bytes;
  if (sizes.empty() || sizes.back() < kLeastMessageBytes) return nullptr;
  const auto path = path_of(cohort, job.trial, mnnvl_by_default);
  const auto nodes = static_cast<int>(job.trial.nodes.size());
  const PublishedFigure* lowest = nullptr;
  for (const PublishedFigure& figure : cohort.published.figures) {
    if (figure.path != path || nodes < figure.min_nodes || nodes > figure.max_nodes.value_or(nodes)) continue;
    if (lowest == nullptr || figure.value < lowest->value) lowest = &figure;
  }
  return lowest;
}

void hint_at_slow_cohort(const Cohort& cohort, size_t index, std::span<const Job> jobs, Strings& hints) {
  constexpr double kLeastShare = 0.75;
  struct Groups {
    double best = 0;
    std::set<std::string> nodes;
  };
  const bool mnnvl = !workload_sets(cohort, "NCCL_MNNVL_ENABLE", "0");
  std::map<const PublishedFigure*, Groups> compared;
  for (const Job& job : jobs) {
    if (job.trial.cohort != index || !job.result || !job.result->workload_succeeded) continue;
    const PublishedFigure* published = lowest_comparable(cohort, job, mnnvl);
    for (const Figure& figure : job.result->observation.figures) {
      if (published == nullptr || figure.metric != kBusBandwidth) continue;
      Groups& groups = compared[published];
      groups.best = std::max(groups.best, figure.value);
      groups.nodes.insert(job.trial.nodes.begin(), job.trial.nodes.end());
    }
  }
  for (const auto& [published, groups] : compared) {
    if (groups.best >= kLeastShare * published->value) continue;
    hints.push_back(fmt::format(
        "{}: no group did better than {} GB/s, {:.0f}% of the {:g} published for {} ({}); if these "
        "nodes are built "
        "alike, look for a cause that they share",
        compress_hostlist({groups.nodes.begin(), groups.nodes.end()}), format_figure(groups.best),
        100 * groups.best / published->value, published->value, published->system, published->source));
  }
}

/// NCCL's own RDMA transport, or a plug-in that is known to be one. Others may well run over TCP.
const std::string* rdma_transport_of(const Job& job) {
  for (const std::string& transport : job.result->observation.transports) {
    if (transport.starts_with("IB") || contains(transport, "Libfabric") || transport == "gIB")
      return &transport;
  }
  return nullptr;
}

std::string rdma_evidence(const Cohort& cohort, const Job& job, const std::set<std::string>& rdma_nodes,
                          const std::string* transport_elsewhere) {
  if (!cohort.fabric.empty()) return fmt::format("the nodes advertise a faster fabric ({})", cohort.fabric);
  if (std::ranges::any_of(job.trial.nodes,
                          [&](const std::string& node) { return rdma_nodes.contains(node); }))
    return "the host check found active RDMA ports";
  if (const std::string* transport = rdma_transport_of(job)) return "other ranks used " + *transport;
  return transport_elsewhere != nullptr ? "like nodes used " + *transport_elsewhere : "";
}

}  // namespace

Strings slow_fleet_hints(const WorkflowSpec& workflow, std::span<const Job> jobs) {
  Strings hints;
  for (size_t index = 0; index < workflow.cohorts.size(); ++index) {
    if (!workflow.cohorts[index].published.figures.empty())
      hint_at_slow_cohort(workflow.cohorts[index], index, jobs, hints);
  }
  return hints;
}

void note_rdma_nodes(std::span<const Job> jobs, std::set<std::string>& rdma_nodes) {
  for (const Job& job : jobs) {
    if (!job.result || job.trial.nodes.size() != 1) continue;
    const auto& facts = job.result->observation.facts;
    if (const auto ports = facts.find("activeRdmaPorts");
        ports != facts.end() && parse_int(ports->second) > 0)
      rdma_nodes.insert(job.trial.nodes[0]);
  }
}

Strings socket_hints(const WorkflowSpec& workflow, std::span<const Job> jobs,
                     const std::set<std::string>& rdma_nodes) {
  std::map<size_t, const std::string*> rdma_transports;
  std::map<size_t, std::vector<const Job*>> on_sockets;
  for (const Job& job : jobs) {
    if (!job.result) continue;
    if (const std::string* transport = rdma_transport_of(job)) rdma_transports[job.trial.cohort] = transport;
    if (contains(job.result->observation.transports, "Socket")) on_sockets[job.trial.cohort].push_back(&job);
  }
  std::map<std::string, std::set<std::string>> nodes_by_evidence;
  for (const auto& [index, socket_jobs] : on_sockets) {
    const Cohort& cohort = workflow.cohorts[index];
    // NCCL names a network even for a node by itself, whose data takes it only in a loopback test.
    const bool loops_back =
        workload_sets(cohort, "NCCL_P2P_DISABLE", "1") && workload_sets(cohort, "NCCL_SHM_DISABLE", "1");
    for (const Job* job : socket_jobs) {
      const std::string evidence = rdma_evidence(cohort, *job, rdma_nodes, rdma_transports[index]);
      if (!evidence.empty() && (loops_back || job->trial.nodes.size() > 1))
        nodes_by_evidence[evidence].insert(job->trial.nodes.begin(), job->trial.nodes.end());
    }
  }
  Strings hints;
  for (const auto& [evidence, nodes] : nodes_by_evidence) {
    hints.push_back(
        fmt::format("{}: NCCL used TCP sockets, although {}; that is a configuration fault, so check its "
                    "network plug-in and its access to the devices",
                    compress_hostlist({nodes.begin(), nodes.end()}), evidence));
  }
  return hints;
}

}  // namespace muster
