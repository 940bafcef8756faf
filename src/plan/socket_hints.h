#pragma once

#include <set>
#include <span>
#include <string>

#include "plan/job.h"
#include "plan/workflow_spec.h"

namespace muster {

/// Adds the nodes on which a host check among `jobs` found an active RDMA port.
void note_rdma_nodes(std::span<const Job> jobs, std::set<std::string>& rdma_nodes);

/// One for each kind of evidence that nodes on which NCCL used TCP sockets have RDMA devices.
Strings socket_hints(const WorkflowSpec& workflow, std::span<const Job> jobs,
                     const std::set<std::string>& rdma_nodes);

}  // namespace muster
