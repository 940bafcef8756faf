#include "backends/kubernetes/kubernetes_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "backends/kubernetes/agent_pool.h"
#include "backends/kubernetes/pod_job.h"
#include "backends/kubernetes/pod_set.h"
#include "backends/kubernetes/preview.h"
#include "base/hostlist.h"
#include "clients/kube/backoff.h"
#include "model/cluster/kubernetes_nodes.h"

namespace muster::kubernetes {
namespace {

class KubernetesBackend final : public DescribingBackend {
 public:
  KubernetesBackend(const kube::Client& client, RunScope scope, kube::Informer& nodes,
                    const Strings& own_nodes, Interventions& interventions, std::stop_token stop)
      : DescribingBackend(scope),
        client_(client.until(stop)),
        nodes_(nodes),
        own_nodes_(own_nodes.begin(), own_nodes.end()),
        interventions_(interventions),
        stop_(std::move(stop)),
        context_(client_, std::move(scope), nodes) {}

  Cluster inventory() override {
    return read_cluster([&](const auto& visit) { nodes_.for_each(visit); });
  }

  bool watch_nodes() override {
    unobserved_ = own_nodes_;
    return observing_ = true;
  }

  void start(const Launch& launch) override {
    retire_ended_jobs();
    started_any_ = true;
    try {
      AgentPool* pool = make_room_for(launch);
      if (pool != nullptr) return pool->start(launch);
    } catch (const CouldNotTest& error) {
      unreported_.emplace_back(
          JobEnded{launch.job, {.kind = JobEnd::Kind::kNotLaunched, .message = error.what()}});
      return;
    }
    const std::string name = names_[launch.job] = context_.site.name_for(launch.job, launch.attempt);
    jobs_.try_emplace(name, context_, launch);
    context_.wakeups.post(name);
  }

  void stop(const std::string& job) override {
    for (AgentPool& pool : pools_) pool.stop(job);
    if (PodJob* running = find_job(job)) running->stop();
  }

  std::vector<Event> wait(Time until) override {
    retire_ended_jobs();
    if (started_any_ && !std::exchange(swept_, true)) remove_strays();
    while (true) {
      std::vector<Event> events = std::exchange(unreported_, {});
      take_interventions(events);
      Poller poller;
      poller.wake_by(events.empty() ? std::min(until, next_tick_) : Time());
      poller.on_readable(context_.wakeups.fd(), [] {});
      poller.wait();
      // Each step is a write to the journal, so a large round's events are batched.
      const bool large = jobs_.size() > 64 || largest_ > 64;
      if (stop_.stop_requested() || (large && !kube::pause_for(std::chrono::seconds(1), stop_)))
        throw Abandoned();
      advance(events);
      observe_nodes(events);
      if (!events.empty() || current_time() >= until) return events;
    }
  }

  Strings close() override {
    // Longer than Kubernetes takes to notice that a node is down.
    constexpr Duration kPatience = std::chrono::minutes(2);
    pools_.clear();
    context_.writes.stop();
    Time limit = current_time() + kPatience;
    size_t before = 0;
    for (kube::Backoff backoff(Duration(50), std::chrono::seconds(2));;) {
      std::string trouble;
      try {
        const Strings left = clear_away(client_, context_.site, nodes_);
        if (left.empty()) return {};
        if (std::exchange(before, left.size()) > left.size()) limit = current_time() + kPatience;
        trouble = compress_hostlist(left).substr(0, 500) +
                  ": its pods did not confirm their end, and may still hold GPUs";
      } catch (const kube::ApiError& error) {
        if (error.transient()) limit = current_time() + kPatience;
        trouble = fmt::format("its pods could not be removed: {}", error.what());
      }
      if (!kube::pause_for(backoff.next(), stop_)) throw Abandoned();
      if (current_time() >= limit) return {trouble};
    }
  }

 private:
  /// Null for a workload that is not the probe's.
  AgentPool* make_room_for(const Launch& launch) {
    const Cohort& cohort = *launch.cohort;
    if (launch.round != std::exchange(round_, launch.round)) largest_ = 0;
    AgentPool* home = pool_for(cohort);
    if (home != nullptr) return home;
    if (launch.command->launch != LaunchKind::kProbe) {
      largest_ = std::max(largest_, launch.nodes.size());
      return nullptr;
    }
    // The probe reads counters around a workload that has pods of its own.
    if (!readers_.contains(&cohort)) readers_[&cohort] = counter_readers(context_.site, cohort);
    return pool_for(readers_[&cohort]);
  }

  /// Agents hold their nodes' GPUs, so those of an earlier category leave unless they can serve this one.
  AgentPool* pool_for(const Cohort& cohort) {
    const bool resident = cohort.workload.launch == LaunchKind::kProbe;
    if (const auto known = homes_.find(&cohort);
        known != homes_.end() && (known->second == nullptr || !known->second->is_evicted()))
      return known->second;
    AgentPool* home = nullptr;
    for (auto pool = pools_.begin(); pool != pools_.end();) {
      if (resident && !pool->is_evicted() && pool->suits(cohort)) home = &*pool;
      // An evicted pool leaves once its jobs have ended.
      const bool stays = home == &*pool || pool->is_evicted() || !pool->shares_a_node_with(cohort);
      pool = stays ? std::next(pool) : dismiss(pool);
    }
    if (resident && home == nullptr) home = &pools_.emplace_back(context_, cohort);
    return homes_[&cohort] = home;
  }

  std::list<AgentPool>::iterator dismiss(std::list<AgentPool>::iterator pool) {
    std::erase_if(homes_, [&](const auto& entry) { return entry.second == &*pool; });
    remove(std::move(*pool).leave());
    return pools_.erase(pool);
  }

  PodJob* find_job(const std::string& job) {
    const auto name = names_.find(job);
    const auto found = name == names_.end() ? jobs_.end() : jobs_.find(name->second);
    if (found == jobs_.end()) return nullptr;
    context_.wakeups.post(found->first);
    return &found->second;
  }

  void take_interventions(std::vector<Event>& events) {
    Interventions::Requests requests = interventions_.take();
    if (requests.halt) events.emplace_back(RunHalted{std::move(*requests.halt)});
    for (const auto& [job, cause] : requests.cancelled) {
      if (PodJob* running = find_job(job)) running->cancel(cause);
    }
  }

  /// Those that have events, and twice a second all, for their timers.
  void advance(std::vector<Event>& events) {
    const Strings posted = context_.wakeups.take();
    std::set<std::string> due(posted.begin(), posted.end());
    if (current_time() >= next_tick_) {
      next_tick_ = current_time() + std::chrono::milliseconds(jobs_.size() > 64 ? 2000 : 500);
      for (const auto& [name, job] : jobs_) due.insert(name);
      for (const auto& [name, pods] : removals_) due.insert(name);
      for (const AgentPool& pool : pools_) due.insert(pool.name());
    }
    for (auto pool = pools_.begin(); pool != pools_.end();) {
      if (due.contains(pool->name())) pool->advance(events);
      pool = pool->is_evicted() && pool->is_idle() ? dismiss(pool) : std::next(pool);
    }
    for (const std::string& name : due) {
      if (const auto job = jobs_.find(name); job != jobs_.end()) {
        job->second.advance(events);
        if (job->second.has_ended()) ended_.push_back(name);
      } else if (const auto pods = removals_.find(name); pods != removals_.end()) {
        pods->second->advance();
        if (!pods->second->is_removed()) continue;
        removals_.erase(pods);
        context_.watch.forget(name);
      }
    }
  }

  void observe_nodes(std::vector<Event>& events) {
    if (!observing_) return;
    unobserved_.merge(context_.watch.take_changed_nodes());
    for (const std::string& node : std::exchange(unobserved_, {})) {
      if (!own_nodes_.contains(node)) continue;
      if (std::optional<Doc> object = nodes_.find({"", node}))
        events.emplace_back(NodeObserved{node, std::move(*object)});
    }
  }

  void retire_ended_jobs() {
    for (const std::string& name : std::exchange(ended_, {}))
      remove(jobs_.extract(name).mapped().take_pods());
  }

  void remove(std::unique_ptr<PodSet> pods) {
    pods->remove();
    const std::string name = pods->name();
    removals_[name] = std::move(pods);
  }

  /// What an earlier process left that the engine has not asked for again: agents, and jobs that have
  /// results.
  void remove_strays() {
    for (const std::string& name : context_.watch.jobs()) {
      const bool in_use = jobs_.contains(name) || removals_.contains(name) ||
                          std::ranges::find(pools_, name, &AgentPool::name) != pools_.end();
      if (!in_use) remove(std::make_unique<PodSet>(context_, name, Strings(), nullptr));
    }
  }

  kube::Client client_;
  kube::Informer& nodes_;
  std::set<std::string> own_nodes_;
  Interventions& interventions_;
  std::stop_token stop_;
  RunContext context_;

  /// By the names of their batch Jobs, which `names_` has for the engine's jobs.
  std::map<std::string, PodJob> jobs_;
  std::map<std::string, std::string> names_;
  Strings ended_;
  std::map<std::string, std::unique_ptr<PodSet>> removals_;
  /// For a cohort with pods of its own, that of the agents which read its counters.
  std::map<const Cohort*, Cohort> readers_;
  std::list<AgentPool> pools_;
  /// Null for a cohort that needs none.
  std::map<const Cohort*, AgentPool*> homes_;

  std::vector<Event> unreported_;
  std::set<std::string> unobserved_;
  bool observing_ = false;
  bool started_any_ = false;
  bool swept_ = false;
  int round_ = 0;
  /// The nodes of the round's largest job that has pods of its own.
  size_t largest_ = 0;
  Time next_tick_;
};

}  // namespace

void Interventions::halt(Halt halt) {
  const std::scoped_lock lock(mutex_);
  requests_.halt = std::move(halt);
}

void Interventions::cancel(const std::string& job, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  requests_.cancelled[job] = cause;
}

Interventions::Requests Interventions::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

std::unique_ptr<Backend> make_kubernetes_backend(const kube::Client& client, RunScope site,
                                                 kube::Informer& nodes, const Strings& own_nodes,
                                                 Interventions& interventions, std::stop_token stop) {
  return std::make_unique<KubernetesBackend>(client, std::move(site), nodes, own_nodes, interventions,
                                             std::move(stop));
}

bool has_compute_domains(const kube::Client& client) {
  return client.discover(kComputeDomains.api_version, kComputeDomains.name).has_value();
}

}  // namespace muster::kubernetes
