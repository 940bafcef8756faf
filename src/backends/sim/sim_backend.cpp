#include "backends/sim/sim_backend.h"

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "backends/sim/flow_job.h"
#include "backends/sim/job.h"
#include "base/hostlist.h"

namespace muster {
namespace {

class SimBackend final : public Backend {
 public:
  explicit SimBackend(sim::ClusterDescription description)
      : model_(std::move(description)), traffic_(model_.no_traffic()) {
    for (const sim::Fault& fault : model_.description().faults) {
      if (fault.kind == sim::FaultKind::kDeadAgent)
        deaths_.emplace(std::max<Duration>(fault.after, std::chrono::seconds(1)), fault.node);
    }
  }

  bool simulated() const override { return true; }
  Time now() const override { return origin_ + clock_; }
  Cluster inventory() override { return model_.description().inventory; }

  void open(const Strings& nodes, Cluster& /*cluster*/) override {
    const std::set<std::string> used(nodes.begin(), nodes.end());
    std::erase_if(deaths_, [&](const auto& death) { return !used.contains(death.second); });
  }

  std::vector<Invocation> describe(const Launch& launch) const override {
    Strings words = launch.command->words;
    if (launch.command->launch == LaunchKind::kProbe) words.insert(words.begin(), "muster-probe");
    return {{compress_hostlist(launch.nodes) + " (simulated)", std::move(words), launch.command->env}};
  }

  void start(const Launch& launch) override {
    try {
      if (!launch.command->orders.empty() && model_.description().cabling) {
        flow_job_.emplace(launch.job,
                          sim::run_flows(model_.description(), launch.job, launch.command->orders, clock_));
        return;
      }
      std::shared_ptr<const sim::JobRequest>& request = requests_[launch.command];
      if (!request) request = std::make_shared<sim::JobRequest>(sim::read_request(*launch.command));
      const auto job =
          jobs_.try_emplace(launch.job, Running{{model_, launch.job, launch.nodes, request, clock_}}).first;
      for (const auto& [above, amount] : job->second.job.route().crossings) traffic_[above] += amount;
      for (const auto& [link, amount] : job->second.job.route().links) traffic_[link] += amount;
      unsettled_.push_back(launch.job);
    } catch (const std::runtime_error& error) {
      events_.emplace_back(
          JobEnded{launch.job, {.kind = JobEnd::Kind::kNotLaunched, .message = error.what()}});
    }
  }

  void stop(const std::string& job) override {
    settle_new_jobs();
    if (jobs_.contains(job)) finish(job, jobs_.at(job).job.opening(), {.status = {.signal = SIGTERM}});
  }

  std::vector<Event> wait(Time until) override {
    settle_new_jobs();
    end_jobs_of_lost_nodes();
    if (flow_job_) end_flow_job();
    if (!events_.empty()) return std::exchange(events_, {});
    Duration next = until == Time::max() ? Duration::max() : until - origin_;
    if (!endings_.empty()) next = std::min(next, endings_.begin()->first);
    if (!deaths_.empty()) next = std::min(next, deaths_.begin()->first);
    if (next != Duration::max()) clock_ = std::max(clock_, next);

    for (; !deaths_.empty() && deaths_.begin()->first <= clock_; deaths_.erase(deaths_.begin())) {
      lost_.insert(deaths_.begin()->second);
      events_.emplace_back(NodeLost{deaths_.begin()->second, "its agent stopped answering"});
    }
    end_jobs_of_lost_nodes();
    // A bound on the batch is one on the memory that output takes.
    constexpr size_t kMostEvents = 8192;
    while (!endings_.empty() && endings_.begin()->first <= clock_ && events_.size() < kMostEvents) {
      const std::string name = endings_.begin()->second;
      sim::SimJob& job = jobs_.at(name).job;
      finish(name, job.output(), job.end());
    }
    return std::exchange(events_, {});
  }

 private:
  struct Running {
    sim::SimJob job;
    std::optional<Duration> ends;
  };

  /// It is alone in its round.
  void end_flow_job() {
    auto [name, job] = *std::exchange(flow_job_, {});
    clock_ += job.length;
    events_.emplace_back(JobOutput{name, std::move(job.output)});
    events_.emplace_back(JobEnded{name, {.counters = std::move(job.counters)}});
  }

  /// Jobs that start together see each other's traffic, whatever their order.
  void settle_new_jobs() {
    for (const std::string& name : std::exchange(unsettled_, {})) {
      Running& running = jobs_.at(name);
      running.ends = running.job.settle(traffic_);
      if (running.ends) endings_.emplace(*running.ends, name);
    }
  }

  void end_jobs_of_lost_nodes() {
    if (lost_.empty()) return;
    std::map<std::string, Strings> broken;
    for (const auto& [name, running] : jobs_) {
      for (const size_t index : running.job.route().nodes) {
        const std::string& node = model_.description().inventory.nodes()[index].name;
        if (lost_.contains(node)) broken[name].push_back(node);
      }
    }
    for (const auto& [name, nodes] : broken) {
      finish(name, jobs_.at(name).job.opening(),
             {.kind = JobEnd::Kind::kAgentLost,
              .nodes = nodes,
              .message = "the agent on " + join(nodes, ", ") + " stopped answering"});
    }
  }

  void finish(const std::string& name, std::string output, JobEnd end) {
    if (!output.empty()) events_.emplace_back(JobOutput{name, std::move(output)});
    events_.emplace_back(JobEnded{name, std::move(end)});
    const Running& running = jobs_.at(name);
    for (const auto& [above, amount] : running.job.route().crossings) traffic_[above] -= amount;
    for (const auto& [link, amount] : running.job.route().links) traffic_[link] -= amount;
    if (running.ends) endings_.erase({*running.ends, name});
    jobs_.erase(name);
  }

  sim::Model model_;
  sim::Traffic traffic_;
  Time origin_ = std::chrono::floor<std::chrono::seconds>(current_time());
  Duration clock_{};
  std::map<std::shared_ptr<const Command>, std::shared_ptr<const sim::JobRequest>> requests_;
  std::map<std::string, Running> jobs_;
  std::optional<std::pair<std::string, sim::FlowJob>> flow_job_;
  Strings unsettled_;
  std::set<std::pair<Duration, std::string>> endings_;
  std::multimap<Duration, std::string> deaths_;
  std::set<std::string> lost_;
  std::vector<Event> events_;
};

}  // namespace

std::unique_ptr<Backend> make_sim_backend(std::string_view description, std::string_view source) {
  return std::make_unique<SimBackend>(sim::read_description(description, source));
}

}  // namespace muster
