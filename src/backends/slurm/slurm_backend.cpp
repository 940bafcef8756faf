#include "backends/slurm/slurm_backend.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/common/agent_backend.h"
#include "backends/common/bare_command.h"
#include "backends/common/inventory_watch.h"
#include "backends/common/probe_files.h"
#include "backends/slurm/agents_step.h"
#include "backends/slurm/job_watch.h"
#include "backends/slurm/queue_watch.h"
#include "backends/slurm/run_allocation.h"
#include "backends/slurm/step_jobs.h"
#include "backends/slurm/step_specs.h"
#include "base/error.h"
#include "base/hostlist.h"

namespace muster {
namespace {

class SlurmBackend final : public AgentBackend {
 public:
  SlurmBackend(BackendConfig config, slurm::Notify notify)
      : AgentBackend(config.agent_timeout),
        config_(std::move(config)),
        client_(config_.slurm.patience, std::move(notify)),
        inventory_watch_(config_.inventory_path) {}
  ~SlurmBackend() override {
    try {
      for (const std::string& trouble : close()) client_.notify(trouble);
    } catch (const std::exception& error) {
      client_.notify(error.what());
    }
  }
  SlurmBackend(const SlurmBackend&) = delete;
  SlurmBackend& operator=(const SlurmBackend&) = delete;

  bool runs_containers() const override {
    return config_.slurm.pyxis || !config_.slurm.container_image.empty();
  }
  bool surveys_nodes() const override { return true; }
  std::optional<Queueing> queueing() const override {
    return allocation_ ? allocation_->queueing() : std::nullopt;
  }
  bool holds_whole_cluster() const override { return allocation_ && allocation_->holds_whole_cluster(); }
  bool watch_nodes() override { return inventory_watch_.begin(); }

  Cluster inventory() override {
    take_stock();
    return scope_->cluster();
  }

  Strings pick(const Strings& nodes, size_t count) override {
    Strings candidates = nodes;
    std::erase_if(candidates, [&](const std::string& node) { return scope_->may_borrow(node); });
    if (scope_->job() || candidates.size() < count) return nodes;
    return allocation_.emplace(client_, config_.slurm, *scope_, candidates, count).job().nodes;
  }

  void open(const Strings& nodes, Cluster& cluster) override {
    // Only a run that resumes opens nodes without having listed them.
    const bool resuming = !scope_;
    if (resuming) take_stock();
    Strings wanted = nodes;
    const auto leave_out = [&](const auto& obstacle_of) {
      std::erase_if(wanted, [&](const std::string& node) {
        const std::string cause = obstacle_of(node);
        if (cause.empty()) return false;
        // There it would count as the node's death.
        if (resuming) throw CouldNotTest("the run needs {}, but {}", node, cause);
        cluster.find(node)->not_ready = cause;
        return true;
      });
    };
    leave_out([&](const std::string& node) { return scope_->obstacle(node); });
    if (wanted.empty()) return;
    find_probe(config_.probe_dir);
    if (!allocation_) allocation_.emplace(client_, config_.slurm, *scope_, wanted);
    leave_out([&](const std::string& node) {
      const std::string cause = allocation_->lacks(node);
      return cause.empty() && job_watch_ ? "the job's agents had already started without it" : cause;
    });
    if (wanted.empty()) return;
    note_shares(wanted, cluster);
    job_watch_.emplace(allocation_->job().id);
    if (config_.slurm.when_idle) queue_watch_.emplace(allocation_->holding());
    const auto turn = [&](Time until) { wait_while_opening(until, cluster); };
    if (runs_containers()) with_containers_ = wanted;
    agents_.start(step_job(), wanted, turn);
    turn(Time());
    while (job_watch_->holds_news()) turn(Time::max());
    survey(wanted, cluster);
  }

  Strings doubts_about(const Cohort& cohort, const Command& command) const override {
    if (command.launch == LaunchKind::kCheck) return {};
    Strings doubts = command.launch == LaunchKind::kProbe ? AgentBackend::doubts_about(cohort, command)
                                                          : step_doubts(command);
    if (allocation_ && allocation_->shares_nodes()) {
      doubts.push_back(fmt::format("job {} is not exclusive, so another job can make its nodes look slow",
                                   allocation_->job().id));
    }
    if (!partly_held_.empty() && cohort.workload.device != DeviceKind::kCpu) {
      doubts.push_back(
          fmt::format("job {} gives its steps only some GPUs of {}, and the others are not tested",
                      step_job().id, compress_hostlist(partly_held_)));
    }
    if (config_.slurm.when_idle && geteuid() != 0 && contains(client_.config()["PrivateData"], "jobs"))
      doubts.emplace_back(
          "PrivateData hides other users' jobs, so muster gives way to them only as a Slurm operator");
    return doubts;
  }

  std::vector<Invocation> describe(const Launch& launch) const override {
    if (launch.command->launch == LaunchKind::kProbe) return {describe_probe(*launch.command)};
    auto [spec, env] = step_for(launch);
    Strings words = slurm::srun_words(spec, compress_hostlist(launch.nodes));
    words.insert(words.end(), spec.arguments.begin(), spec.arguments.end());
    return {{"a job step", std::move(words), std::move(env)}};
  }

  void start(const Launch& launch) override {
    if (start_through_agents(launch)) return;
    steps_.start(launch.job, step_for(launch).spec, launch.command->launch != LaunchKind::kMpi);
  }

  void stop(const std::string& job) override {
    session().stop(job);
    steps_.stop(job);
  }

  std::vector<Event> wait(Time until) override {
    Poller poller;
    poller.wake_by(until);
    agents_.watch(poller);
    session().watch(poller);
    steps_.watch(poller);
    if (job_watch_) job_watch_->watch(poller);
    if (queue_watch_) queue_watch_->watch(poller);
    poller.wait();
    std::vector<Event> events;
    inventory_watch_.collect(events);
    agents_.collect();
    session().collect(events);
    steps_.collect(events);
    if (job_watch_) job_watch_->screen(events);
    if (queue_watch_) queue_watch_->collect(events);
    return events;
  }

  Strings close() override {
    if (!allocation_) return {};
    job_watch_.reset();
    queue_watch_.reset();
    Strings doubtful_steps = steps_.close();
    // A step that names a lost node would be refused.
    std::erase_if(with_containers_, [&](const std::string& node) { return !session().is_ready(node); });
    const Strings silent = agents_.dismiss([&](Time until) { wait(until); });
    if (std::string step = agents_.close(); !step.empty()) doubtful_steps.push_back(std::move(step));
    const Strings left = remove_containers();
    // The end of a job of our own ends its steps.
    Strings troubles = scope_->job() ? cancel(doubtful_steps) : allocation_->end();
    troubles.insert(troubles.end(), left.begin(), left.end());
    if (!silent.empty())
      troubles.push_back(compress_hostlist(silent) +
                         ": the agent did not confirm its end, which is left to Slurm");
    allocation_.reset();
    return troubles;
  }

 private:
  Environment default_variables() const override { return own_network_variables(); }

  void take_stock() {
    scope_.emplace(client_, config_);
    mpi_ = config_.slurm.mpi;
    const Strings plugins = client_.mpi_plugins();
    if (!mpi_.empty() && !contains(plugins, mpi_.substr(0, mpi_.find("_v"))))
      throw InvalidInput("--mpi: Slurm has no plugin '{}'; {}", mpi_, suggest(mpi_, plugins));
    if (!mpi_.empty() || own_environment().contains("SLURM_MPI_TYPE")) return;
    // With none, every rank would run alone.
    const std::string site = client_.config()["MpiDefault"];
    if (!site.empty() && site != "none") return;
    mpi_ = contains(plugins, "pmix") ? "pmix" : contains(plugins, "pmi2") ? "pmi2" : "";
  }

  /// Inside a user's job, a node is expected to show only the GPUs that the agents' step gets.
  void note_shares(const Strings& nodes, Cluster& cluster) {
    const std::map<std::string, int>& held = allocation_->gpus();
    const int each = slurm::gpus_for_step(held, nodes);
    for (const std::string& name : nodes) {
      if (!held.contains(name) || !scope_->table().nodes.contains(name)) continue;
      const int share = each > 0 ? each : held.at(name);
      if (share >= scope_->table().nodes.at(name).gpus) continue;
      Node& node = *cluster.find(name);
      node.gpus = node.gpus_fitted = share;
      node.labels[kGpuCountLabel] = node.labels[kGpuShareLabel] = std::to_string(share);
      partly_held_.push_back(name);
    }
  }

  WorkloadStep step_for(const Launch& launch) const {
    const std::string& first = launch.nodes[0];
    const bool known = scope_ && scope_->table().nodes.contains(first);
    return workload_step(config_.slurm, step_job(), launch, mpi_,
                         known ? scope_->table().nodes.at(first).address : first);
  }

  StepJob step_job() const {
    return allocation_ ? StepJob{allocation_->job().id, allocation_->gpus()} : StepJob();
  }

  Strings remove_containers() {
    constexpr Duration kPatience = std::chrono::minutes(2);
    const Strings nodes = std::exchange(with_containers_, {});
    if (nodes.empty()) return {};
    slurm::Step step(container_removal_step(config_.slurm, step_job(), nodes));
    for (const Time limit = current_time() + kPatience; !step.status() && current_time() < limit;) {
      Poller poller;
      poller.wake_by(limit);
      step.watch(poller);
      poller.wait();
    }
    if (step.status() && step.status()->ok()) return {};
    return {fmt::format("containers named muster-{}-* may be left on the nodes; see `enroot list`",
                        step_job().id)};
  }

  Strings cancel(const Strings& steps) const {
    Strings troubles;
    for (const std::string& step : steps) {
      try {
        client_.insist({"scancel", "--quiet", "--signal=KILL", step});
      } catch (const CouldNotTest& error) {
        if (!slurm::job_is_unknown(error.what()))
          troubles.push_back(
              fmt::format("step {0} may still run; end it with `scancel {0}` ({1})", step, error.what()));
      }
    }
    return troubles;
  }

  BackendConfig config_;
  slurm::Client client_;
  InventoryWatch inventory_watch_;
  std::optional<SlurmScope> scope_;
  std::string mpi_;
  std::optional<RunAllocation> allocation_;
  /// Set once the agents are started.
  std::optional<JobWatch> job_watch_;
  std::optional<QueueWatch> queue_watch_;
  AgentsStep agents_{client_, config_, session()};
  StepJobs steps_;
  /// The nodes on which steps may have left containers.
  Strings with_containers_;
  Strings partly_held_;
};

}  // namespace

std::unique_ptr<Backend> make_slurm_backend(const BackendConfig& config, slurm::Notify notify) {
  return std::make_unique<SlurmBackend>(config, std::move(notify));
}

}  // namespace muster
