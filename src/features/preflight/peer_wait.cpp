#include "features/preflight/peer_wait.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/poller.h"
#include "model/groups/crossings.h"

namespace muster::preflight {

void PeerWait::await(Time until) {
  while (is_open() && current_time() < until) wait(until);
}

Duration PeerWait::spent() const {
  return closed_ ? std::min(current_time() - *closed_, terms_.budget) : Duration::zero();
}

Cluster PeerWait::inventory() {
  Cluster cluster = gang_.inventory();
  for (const std::string& name : gang_.missing()) {
    if (Node* tester = cluster.find(name)) tester->not_ready.clear();
  }
  return cluster;
}

void PeerWait::open(const Strings& nodes, Cluster& cluster) {
  Strings here = nodes;
  std::erase_if(here, [&](const std::string& node) { return gang_.is_missing(node); });
  gang_.open(here, cluster);
}

bool PeerWait::must_wait(const Launch& launch) const {
  return is_open() &&
         std::ranges::any_of(launch.nodes, [&](const std::string& node) { return gang_.is_missing(node); });
}

void PeerWait::start(const Launch& launch) {
  if (!must_wait(launch)) return gang_.start(launch);
  held_.push_back(launch);
  unreported_.emplace_back(JobBlocked{launch.job, "a member has not arrived", true});
}

void PeerWait::stop(const std::string& job) {
  if (held_.remove_if([&](const Launch& launch) { return launch.job == job; }) == 0) return gang_.stop(job);
  unreported_.emplace_back(JobEnded{job, {.kind = JobEnd::Kind::kNotLaunched}});
}

std::vector<Event> PeerWait::wait(Time until) {
  if (is_open()) until = std::min({until, next_look_, terms_.deadline});
  std::vector<Event> events = std::exchange(unreported_, {});
  for (Event& event : gang_.wait(events.empty() ? until : Time())) {
    if (std::holds_alternative<JobEnded>(event)) ++tests_ended_;
    // A peer that leaves may come back. If it does not, the gang's inventory will say so.
    if (!std::holds_alternative<NodeLost>(event)) events.push_back(std::move(event));
  }
  if (is_open()) look_around();
  if (changed_) {
    events.emplace_back(RunHalted{{Reason::kInterrupted, "the gang has changed"}});
    return events;
  }
  if (closed_ && spent() == terms_.budget)
    events.emplace_back(RunHalted{{Reason::kDeadlineExceeded, "the budget ran out"}});
  held_.remove_if([&](const Launch& launch) {
    if (must_wait(launch)) return false;
    events.emplace_back(JobBlocked{launch.job});
    gang_.start(launch);
    return true;
  });
  return events;
}

void PeerWait::look_around() {
  const Strings missing = gang_.missing();
  if (!missing.empty() && (current_time() >= next_look_ || interrupt_signal() != 0)) {
    changed_ = !terms_.goes_on();
    next_look_ = current_time() + kLookAgain;
  }
  if (missing.empty() || changed_ || current_time() >= terms_.deadline) {
    closed_ = current_time();
    gang_.stop_waiting();
  } else if (current_time() >= next_word_) {
    terms_.say(
        fmt::format("waiting for {}; {} run so far", brief_list(missing), count_of(tests_ended_, "test")));
    next_word_ += std::chrono::seconds(30);
  }
}

}  // namespace muster::preflight
