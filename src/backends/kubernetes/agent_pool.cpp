#include "backends/kubernetes/agent_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "run/plan/retest/retest.h"

namespace muster::kubernetes {

AgentPool::AgentPool(RunContext& context, const Cohort& cohort) : context_(context), cohort_(cohort) {
  Strings nodes;
  for (const std::string& node : retest::nodes_used_by(cohort)) {
    // Under a gang scheduler, a pod for it would hold back all the others.
    if (std::string fault = context.watch.node_fault(node); !fault.empty()) {
      seats_[node].fate = {PodStage::kBroken, std::move(fault)};
    } else {
      seats_[node].index = nodes.size();
      nodes.push_back(node);
    }
  }
  if (nodes.empty()) throw CouldNotTest("none of the nodes is ready");
  const std::string name = context.site.name_for("agents-" + make_secret().substr(0, 6));
  session_ = std::make_unique<SessionThread>(context.site, nodes, name, context.wakeups);
  Blueprint blueprint =
      agent_blueprint(context.site, cohort, name, nodes.size(), session_->address(), session_->secret());
  pods_ = std::make_unique<PodSet>(context, name, std::move(nodes),
                                   [drawn = std::move(blueprint)] { return drawn; });
}

bool AgentPool::suits(const Cohort& cohort) const {
  if (&cohort == &cohort_) return true;
  const auto objects = [&](const Cohort& of) {
    return agent_blueprint(context_.site, of, "", 1, "", "").objects();
  };
  return retest::nodes_used_by(cohort) == retest::nodes_used_by(cohort_) &&
         objects(cohort) == objects(cohort_);
}

bool AgentPool::shares_a_node_with(const Cohort& cohort) const {
  return std::ranges::any_of(retest::nodes_used_by(cohort),
                             [&](const std::string& node) { return seats_.contains(node); });
}

void AgentPool::start(const Launch& launch) {
  ++jobs_;
  waiting_.push_back({launch, Blockage(launch.job)});
  context_.wakeups.post(name());
}

void AgentPool::stop(const std::string& job) {
  for (Waiting& waiting : waiting_) waiting.stopped = waiting.stopped || waiting.launch.job == job;
  session_->stop(job);
  context_.wakeups.post(name());
}

std::unique_ptr<PodSet> AgentPool::leave() && {
  session_.reset();
  return std::move(pods_);
}

void AgentPool::advance(std::vector<Event>& events) {
  const size_t earlier = events.size();
  for (const std::string& node : session_->take_arrivals()) seats_[node].arrived = true;
  for (Event& event : session_->take_events()) {
    auto* ended = std::get_if<JobEnded>(&event);
    if (const auto* lost = std::get_if<NodeLost>(&event)) {
      seats_[lost->node].loss = lost->message;
      seats_[lost->node].lost_at = current_time();
      unsettled_.insert(lost->node);
    } else if (ended != nullptr && ended->end.kind == JobEnd::Kind::kAgentLost) {
      events.emplace_back(JobBlocked{ended->job, "an agent was lost", true});
      held_.push_back(std::move(*ended));
    } else {
      events.push_back(std::move(event));
    }
  }
  // A look copies every pod's state, which the output of a thousand jobs must not set off each time.
  if (seats_.size() <= 64 || current_time() >= next_look_) {
    next_look_ = current_time() + std::chrono::milliseconds(200);
    pods_->advance();
  }
  settle_losses(events);
  std::erase_if(held_, [&](JobEnded& ended) {
    if (std::ranges::any_of(ended.end.nodes,
                            [&](const std::string& node) { return unsettled_.contains(node); }))
      return false;
    events.emplace_back(JobBlocked{ended.job});
    events.emplace_back(JobEnded{ended.job, end_by_fates(ended.end.nodes).value_or(ended.end)});
    return true;
  });
  waiting_.remove_if([&](Waiting& waiting) { return try_to_start(waiting, events); });
  for (size_t i = earlier; i < events.size(); ++i)
    jobs_ -= std::holds_alternative<JobEnded>(events[i]) ? 1 : 0;
}

/// An agent that was evicted, preempted or deleted looks to the session just like one whose node died.
void AgentPool::settle_losses(std::vector<Event>& events) {
  constexpr Duration kTimeToHear = std::chrono::seconds(4);
  std::erase_if(unsettled_, [&](const std::string& node) {
    AgentSlot& seat = seats_[node];
    const PodStatus pod = pods_->standing(*seat.index);
    if (pod.stage == PodStage::kBroken || !seat.arrived) {
      seat.fate = {PodStage::kBroken, pod.stage == PodStage::kBroken ? pod.message : seat.loss};
      return true;
    }
    if (!context_.watch.failure().empty()) seat.lost_at = current_time();
    if (current_time() < seat.lost_at + kTimeToHear) return false;
    seat.fate = {PodStage::kLost, seat.loss};
    events.emplace_back(NodeLost{node, seat.loss});
    return true;
  });
}

PodStatus AgentPool::standing_of(const std::string& node) const {
  constexpr Duration kTimeToConnect = std::chrono::seconds(90);
  const AgentSlot& seat = seats_.at(node);
  if (is_final(seat.fate.stage)) return seat.fate;
  if (unsettled_.contains(node)) return {PodStage::kStarting, "an agent was lost"};
  if (seat.arrived) return {PodStage::kRunning};
  PodStatus pod = pods_->standing(*seat.index);
  if (pod.stage == PodStage::kExited) {
    return {PodStage::kBroken,
            fmt::format("its agent, which needs an image with glibc, exited with status {}: {}",
                        pod.exit_code, pod.message)};
  }
  if (pod.stage == PodStage::kLost) pod.stage = PodStage::kBroken;
  if (pod.stage != PodStage::kRunning) return pod;
  if (current_time() - pods_->pod(*seat.index)->since < kTimeToConnect)
    return {PodStage::kStarting, "its agent is connecting"};
  return {PodStage::kBroken,
          fmt::format("its agent cannot reach the operator at {}; does a NetworkPolicy forbid that?",
                      session_->address())};
}

std::optional<JobEnd> AgentPool::end_by_fates(const Strings& nodes) const {
  std::optional<JobEnd> end;
  for (const std::string& node : nodes) {
    const PodStatus standing = standing_of(node);
    if (!is_final(standing.stage)) continue;
    const auto kind =
        standing.stage == PodStage::kLost ? JobEnd::Kind::kAgentLost : JobEnd::Kind::kNotLaunched;
    if (!end || (kind == JobEnd::Kind::kAgentLost && end->kind != kind))
      end = {.kind = kind, .message = fmt::format("on {}: {}", node, standing.message)};
    if (standing.stage == PodStage::kLost) end->nodes.push_back(node);
  }
  if (end) end->evicted = is_evicted() && end->kind == JobEnd::Kind::kNotLaunched;
  return end;
}

bool AgentPool::try_to_start(Waiting& waiting, std::vector<Event>& events) {
  const Launch& launch = waiting.launch;
  std::optional<JobEnd> end = end_by_fates(launch.nodes);
  if (waiting.stopped && !end)
    end = {.kind = JobEnd::Kind::kNotLaunched, .message = "it was stopped before it began"};
  bool all_there = true;
  for (size_t i = 0; i < launch.nodes.size() && !end; ++i) {
    const PodStatus standing = standing_of(launch.nodes[i]);
    all_there = all_there && standing.stage == PodStage::kRunning;
    waiting.blockage.add(launch.nodes.size() > 1 ? launch.nodes[i] : "", standing);
  }
  waiting.blockage.report(events);
  if (end) {
    events.emplace_back(JobEnded{launch.job, std::move(*end)});
  } else if (all_there) {
    session_->start(launch);
  }
  return end || all_there;
}

}  // namespace muster::kubernetes
