#pragma once

#include <set>
#include <span>
#include <string>

#include "run/plan/job.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// Adds the nodes on which a host check among `jobs` found an active RDMA port.
void note_rdma_nodes(std::span<const Job> jobs, std::set<std::string>& rdma_nodes);

/// Nodes with RDMA devices on which NCCL used TCP sockets are untested, since their fast network carried
/// nothing. If the user has asked for sockets, or has said what speed will do, they only get a warning.
Conclusion judge_sockets(const WorkflowSpec& workflow, std::span<const Job> jobs,
                         const std::set<std::string>& rdma_nodes);

}  // namespace muster
