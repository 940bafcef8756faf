#include "run/plan/sockets.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "logs/metrics.h"

namespace muster {
namespace {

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
  // Over sockets every rail is the same interface, and so equals its peers.
  if (std::ranges::count(job.result->observation.figures, kRailBandwidth, &Figure::metric) > 0)
    return "the test is of RDMA rails";
  if (const std::string* transport = rdma_transport_of(job)) return "other ranks used " + *transport;
  return transport_elsewhere != nullptr ? "like nodes used " + *transport_elsewhere : "";
}

}  // namespace

void note_rdma_nodes(std::span<const Job> jobs, std::set<std::string>& rdma_nodes) {
  for (const Job& job : jobs) {
    if (!job.result || job.trial.nodes.size() != 1) continue;
    const auto& facts = job.result->observation.facts;
    if (const auto ports = facts.find("activeRdmaPorts");
        ports != facts.end() && parse_int(ports->second) > 0)
      rdma_nodes.insert(job.trial.nodes[0]);
  }
}

Conclusion judge_sockets(const WorkflowSpec& workflow, std::span<const Job> jobs,
                         const std::set<std::string>& rdma_nodes) {
  std::map<size_t, const std::string*> rdma_transports;
  std::map<size_t, std::vector<const Job*>> on_sockets;
  for (const Job& job : jobs) {
    if (!job.result) continue;
    if (const std::string* transport = rdma_transport_of(job)) rdma_transports[job.trial.cohort] = transport;
    if (contains(job.result->observation.transports, "Socket")) on_sockets[job.trial.cohort].push_back(&job);
  }
  // With whether it is accepted.
  std::map<std::pair<std::string, bool>, std::set<std::string>> nodes_by_evidence;
  for (const auto& [index, socket_jobs] : on_sockets) {
    const Cohort& cohort = workflow.cohorts[index];
    // NCCL names a network even for a node by itself, whose data takes it only in a loopback test.
    const bool loops_back = sets_variable(cohort.workload, "NCCL_P2P_DISABLE", "1") &&
                            sets_variable(cohort.workload, "NCCL_SHM_DISABLE", "1");
    const bool accepted = !cohort.thresholds.empty() ||
                          sets_variable(cohort.workload, "NCCL_IB_DISABLE", "1") ||
                          sets_variable(cohort.workload, "NCCL_NET", "Socket");
    for (const Job* job : socket_jobs) {
      const std::string evidence = rdma_evidence(cohort, *job, rdma_nodes, rdma_transports[index]);
      if (!evidence.empty() && (loops_back || job->trial.nodes.size() > 1))
        nodes_by_evidence[{evidence, accepted}].insert(job->trial.nodes.begin(), job->trial.nodes.end());
    }
  }
  Conclusion conclusion;
  for (const auto& [key, nodes] : nodes_by_evidence) {
    const auto& [evidence, accepted] = key;
    const std::string message = fmt::format(
        "NCCL used TCP sockets, although {}; check its network plug-in and its access to the devices",
        evidence);
    if (accepted) {
      conclusion.warnings.push_back(compress_hostlist({nodes.begin(), nodes.end()}) + ": " + message);
    } else {
      for (const std::string& node : nodes)
        conclusion.untested.push_back({node, Reason::kMisconfigured, message});
    }
  }
  return conclusion;
}

}  // namespace muster
