#include "backends/common/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/flows.h"
#include "base/tcp.h"
#include "node/agent/rules.h"

namespace muster {

std::string Session::listen(const std::string& host, int port) {
  listener_ = listen_tcp(fmt::format("{}:{}", host, port));
  return fmt::format("{}:{}", host, local_port(listener_.get()));
}

void Session::attach(Fd socket) {
  // Anyone can connect to a listener, so those that have not yet proven the secret are bounded.
  if (strangers_.size() >= agents_.size() + 64) strangers_.pop_front();
  strangers_.emplace_back(SecureChannel::Role::kCoordinator, secret_, std::move(socket), Fd());
}

bool Session::is_ready(const std::string& node) const {
  const auto agent = agents_.find(node);
  return agent != agents_.end() && !agent->second.channel.empty();
}

std::string Session::probe_path(const std::string& node) const {
  const auto agent = agents_.find(node);
  return agent == agents_.end() ? "" : agent->second.probe_path;
}

void Session::lose(const std::string& node, const std::string& cause) {
  Agent& agent = agents_[node];
  if (!agent.fault.empty()) return;
  agent.fault = cause;
  agent.channel.clear();
  if (!dismissed_) unreported_.emplace_back(NodeLost{node, cause});
  for (auto& [job, running] : jobs_) {
    if (const auto rank = running.ranks.find(node); rank != running.ranks.end())
      running.gang.lost(rank->second, cause);
  }
}

void Session::start(const std::string& job, const Strings& nodes, const ProgramRequest& request,
                    const Strings& orders) {
  jobs_.erase(job);
  Running& running = jobs_.emplace(job, Running{ProcessGroup(job, nodes)}).first->second;
  ProgramRequest own = request;
  own.env["MUSTER_NODE_COUNT"] = std::to_string(nodes.size());
  for (size_t rank = 0; rank < nodes.size(); ++rank) {
    running.ranks[nodes[rank]] = rank;
    own.env["MUSTER_NODE"] = nodes[rank];
    own.env["MUSTER_NODE_RANK"] = std::to_string(rank);
    if (rank < orders.size()) own.env[kFlowsVariable] = orders[rank];
    send(nodes[rank], start_message(job, own));
  }
}

bool Session::fail_unless_ready(const std::string& job, const Strings& nodes) {
  if (std::ranges::all_of(nodes, [&](const std::string& node) { return is_ready(node); })) return false;
  JobEnd end{.kind = JobEnd::Kind::kAgentLost, .nodes = nodes};
  std::erase_if(end.nodes, [&](const std::string& node) { return is_ready(node); });
  end.message = fmt::format("on {}: its agent was lost before the job began", join(end.nodes, ", "));
  unreported_.emplace_back(JobEnded{job, std::move(end)});
  return true;
}

void Session::stop(const std::string& job) {
  if (const auto running = jobs_.find(job); running != jobs_.end()) running->second.gang.request_stop();
}

void Session::watch(Poller& poller) {
  for (auto& [job, running] : jobs_) {
    if (running.gang.begin_stop()) {
      for (const std::string& node : running.gang.nodes()) send(node, {MessageType::kStop, {job}});
    }
    poller.wake_by(running.gang.done() ? Time() : running.gang.stop_due());
  }
  const bool ping_due = current_time() >= next_ping_;
  if (ping_due) next_ping_ = current_time() + silence_ / 6;
  poller.wake_by(unreported_.empty() ? next_ping_ : Time());
  for (auto& [node, agent] : agents_) {
    for (SecureChannel& channel : agent.channel) {
      if (ping_due) channel.send({MessageType::kPing});
      channel.watch(poller);
    }
  }
  for (SecureChannel& channel : strangers_) channel.watch(poller);
  poller.on_readable(listener_.get(), [] {});
}

void Session::collect(std::vector<Event>& events) {
  for (auto stranger = strangers_.begin(); stranger != strangers_.end();) {
    const auto channel = stranger++;
    const std::vector<Message> messages = channel->receive();
    if (!messages.empty()) {
      admit(channel, messages[0]);
    } else if (!trouble_with(*channel).empty()) {
      strangers_.erase(channel);
    }
  }
  for (int accepted = 0; listener_ && accepted < 64; ++accepted) {
    Fd socket = accept_tcp(listener_.get());
    if (!socket) break;
    attach(std::move(socket));
  }
  for (auto& [node, agent] : agents_) {
    if (agent.channel.empty()) continue;
    for (const Message& message : agent.channel.front().receive()) handle(node, message);
    if (const std::string trouble = trouble_with(agent.channel.front()); !trouble.empty())
      lose(node, "its agent was lost: " + trouble);
  }
  for (Event& event : std::exchange(unreported_, {})) events.push_back(std::move(event));
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    job->second.gang.report(events);
    job = job->second.gang.done() ? jobs_.erase(job) : std::next(job);
  }
}

void Session::dismiss(const std::string& parting) {
  dismissed_ = true;
  listener_.close();
  strangers_.clear();
  for (const auto& [node, agent] : agents_) dismiss_one(node, parting);
}

void Session::admit(Channels::iterator channel, const Message& hello) {
  const auto agent = agents_.find(hello.text(1));
  std::string objection;
  if (hello.type != MessageType::kHello || hello.number(0) != kProtocolVersion) {
    objection = fmt::format("its probe speaks protocol version {}, and this muster version {}", hello.text(0),
                            kProtocolVersion);
    if (agent != agents_.end() && agent->second.channel.empty()) lose(agent->first, objection);
  } else if (agent == agents_.end() || !agent->second.channel.empty() || !agent->second.fault.empty()) {
    objection = fmt::format("no agent is expected for the node '{}'", hello.text(1));
  }
  if (!objection.empty()) {
    channel->send({MessageType::kGoodbye, {objection}});
    strangers_.erase(channel);
    return;
  }
  channel->send(
      {MessageType::kWelcome, {std::to_string(kProtocolVersion), std::to_string(silence_.count())}});
  agent->second.probe_path = hello.text(2);
  agent->second.greeting = hello.text(3);
  agent->second.channel.splice(agent->second.channel.end(), strangers_, channel);
}

void Session::handle(const std::string& node, const Message& message) {
  const auto job = jobs_.find(message.text(0));
  if (job == jobs_.end() || !job->second.ranks.contains(node)) return;
  ProcessGroup& gang = job->second.gang;
  const size_t rank = job->second.ranks[node];
  if (message.type == MessageType::kOutput) {
    gang.output(rank, message.text(1));
  } else if (message.type == MessageType::kEnded) {
    gang.exited(rank, {static_cast<int>(message.number(1)), static_cast<int>(message.number(2))});
  } else if (message.type == MessageType::kRefused) {
    gang.not_launched(rank, message.text(1));
  } else if (message.type == MessageType::kRelay &&
             static_cast<size_t>(message.number(1)) < gang.nodes().size()) {
    send(gang.nodes()[message.number(1)],
         {MessageType::kRelay, {job->first, std::to_string(rank), message.text(2)}});
  }
}

void Session::send(const std::string& node, const Message& message) {
  if (is_ready(node)) agents_[node].channel.front().send(message);
}

std::string Session::trouble_with(const SecureChannel& channel) const {
  if (!channel.fault().empty()) return channel.fault();
  return current_time() - channel.last_heard() > silence_ ? "it was silent for " + format_duration(silence_)
                                                          : "";
}

Environment passable(Environment env) {
  std::erase_if(env, [](const auto& variable) { return !agent_passes_on(variable.first, variable.second); });
  return env;
}

}  // namespace muster
