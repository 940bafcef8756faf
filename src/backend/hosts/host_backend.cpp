#include "backend/hosts/host_backend.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/rules.h"
#include "backend/common/bare_command.h"
#include "base/hostlist.h"

namespace muster {

HostBackend::HostBackend(BackendConfig config)
    : config_(std::move(config)), watch_(config_.inventory_path), session_(config_.agent_timeout) {}

Strings HostBackend::doubts_about(const Command& command) const {
  Strings doubts;
  for (const auto& [name, value] : command.env) {
    if (command.launch != LaunchKind::kProbe || agent_passes_on(name, value)) continue;
    doubts.push_back(
        fmt::format("{} is not set for the probe: agents pass on only the GPU and network libraries' "
                    "settings, and no paths",
                    name));
  }
  return doubts;
}

ProgramRequest HostBackend::probe_request(const Command& command) const {
  ProgramRequest request{command.words, command.env};
  request.env.merge(default_variables());
  std::erase_if(request.env,
                [](const auto& variable) { return !agent_passes_on(variable.first, variable.second); });
  return request;
}

std::vector<ProgramRequest> HostBackend::programs_of(const Launch& launch) const {
  const Command& command = *launch.command;
  ProgramRequest program = bare_program(launch);
  program.env.merge(default_variables());
  if (command.launch == LaunchKind::kMpi) {
    Strings words = {command.mpirun.empty() ? "mpirun" : command.mpirun, "--allow-run-as-root", "-np",
                     std::to_string(launch.nodes.size() * command.ranks_per_node)};
    const auto append = [&](const Strings& more) { words.insert(words.end(), more.begin(), more.end()); };
    append(mpi_placement(launch));
    for (const auto& [name, value] : program.env) append({"-x", name});
    append(command.mpi_args);
    append(program.words);
    return {{std::move(words), std::move(program.env)}};
  }
  const std::string rendezvous = rendezvous_of(launch);
  std::vector<ProgramRequest> programs(launch.nodes.size(), program);
  for (size_t rank = 0; rank < programs.size(); ++rank) {
    Environment& env = programs[rank].env;
    env["MUSTER_NODE"] = launch.nodes[rank];
    env["MUSTER_NODE_RANK"] = std::to_string(rank);
    env["MUSTER_NODE_COUNT"] = std::to_string(programs.size());
    if (command.launch != LaunchKind::kTorch && programs.size() == 1) continue;
    env.insert({{"PET_NNODES", std::to_string(programs.size())},
                {"PET_NPROC_PER_NODE", std::to_string(command.ranks_per_node)},
                {"PET_NODE_RANK", std::to_string(rank)},
                {"PET_MASTER_ADDR", address_of(launch.nodes[0])},
                {"PET_MASTER_PORT", rendezvous.substr(rendezvous.rfind(':') + 1)}});
  }
  return programs;
}

std::vector<Invocation> HostBackend::describe(const Launch& launch) const {
  if (launch.command->launch == LaunchKind::kProbe) {
    auto [words, env] = probe_request(*launch.command);
    words.insert(words.begin(), "muster-probe");
    return {{"each node, through its agent", std::move(words), std::move(env)}};
  }
  std::vector<Invocation> invocations;
  for (auto& [words, env] : programs_of(launch))
    invocations.push_back({launch.nodes[invocations.size()], std::move(words), std::move(env)});
  return invocations;
}

void HostBackend::start(const Launch& launch) {
  const bool whole_group_there =
      std::ranges::all_of(launch.nodes, [&](const std::string& node) { return session_.is_ready(node); });
  if (!whole_group_there) return session_.fail(launch.job, launch.nodes);
  if (launch.command->launch == LaunchKind::kProbe)
    return session_.start(launch.job, launch.nodes, probe_request(*launch.command));
  std::vector<MemberSpec> members;
  for (ProgramRequest& program : programs_of(launch)) {
    const std::string& node = launch.nodes[members.size()];
    members.push_back({.node = launch.command->launch == LaunchKind::kMpi ? "" : node,
                       .words = on_node(node, {session_.probe_path(node), "guard"}),
                       .guarded = std::move(program)});
  }
  jobs_.start(launch.job, members);
}

void HostBackend::stop(const std::string& job) {
  session_.stop(job);
  jobs_.stop(job);
}

std::vector<Event> HostBackend::wait(Time until) {
  Poller poller;
  poller.wake_by(until);
  session_.watch(poller);
  jobs_.watch(poller);
  for (auto& [node, carrier] : carriers_) carrier.watch(poller);
  poller.wait();
  std::vector<Event> events;
  watch_.collect(events);
  session_.collect(events);
  jobs_.collect(events);
  for (const Event& event : events) {
    if (const auto* lost = std::get_if<NodeLost>(&event); lost != nullptr && carriers_.contains(lost->node))
      carriers_.at(lost->node).stop();
  }
  return events;
}

Strings HostBackend::close() {
  Strings unconfirmed = jobs_.close();
  Strings asked;
  for (const auto& [node, carrier] : carriers_) {
    if (session_.is_ready(node)) asked.push_back(node);
  }
  session_.dismiss();
  const auto has_left = [&](const std::string& node) { return carriers_.at(node).status().has_value(); };
  const Time limit = current_time() + std::chrono::seconds(15);
  while (current_time() < limit && !std::ranges::all_of(asked, has_left)) wait(limit);
  std::erase_if(asked, has_left);
  if (!asked.empty())
    unconfirmed.push_back(compress_hostlist(asked) +
                          ": the agent did not confirm its end; check for leftover muster-probe processes");
  for (auto& [node, carrier] : carriers_) carrier.stop();
  carriers_.clear();
  return unconfirmed;
}

}  // namespace muster
