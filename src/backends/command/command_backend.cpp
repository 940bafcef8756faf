#include "backends/command/command_backend.h"

#include "backends/common/bare_command.h"
#include "backends/common/inventory_watch.h"
#include "backends/common/probe_files.h"
#include "backends/common/process_jobs.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "base/shell_words.h"
#include "model/cluster/inventory.h"

namespace muster {
namespace {

/// Linux refuses to start a program with a longer variable.
constexpr size_t kLongestVariable = 131'000;

class CommandBackend final : public Backend {
 public:
  explicit CommandBackend(BackendConfig config)
      : config_(std::move(config)), watch_(config_.inventory_path) {}

  Cluster inventory() override { return read_inventory(config_.inventory, config_.inventory_source); }
  bool watch_nodes() override { return watch_.begin(); }

  std::vector<Invocation> describe(const Launch& launch) const override {
    const Command& command = *launch.command;
    auto [words, env] = bare_program(launch);
    if (command.launch == LaunchKind::kProbe) {
      words.insert(words.begin(), find_probe(config_.probe_dir));
      env["MUSTER_RENDEZVOUS"] = rendezvous_of(launch);
    } else if (command.launch == LaunchKind::kTorch) {
      // The same words run on every node, so torchrun has to rank them itself.
      env.insert({{"PET_NNODES", std::to_string(launch.nodes.size())},
                  {"PET_NPROC_PER_NODE", std::to_string(command.ranks_per_node)},
                  {"PET_RDZV_BACKEND", "c10d"},
                  {"PET_RDZV_ID", launch.job},
                  {"PET_RDZV_ENDPOINT", rendezvous_of(launch)}});
    }
    Strings exported;
    for (const auto& [name, value] : env) exported.push_back(name);
    env["MUSTER_EXPORT"] = join(exported, ",");
    env["MUSTER_ROUND"] = std::to_string(launch.round);
    env["MUSTER_TASKS_PER_NODE"] =
        std::to_string(command.launch == LaunchKind::kMpi ? command.ranks_per_node : 1);
    if (!command.image.empty()) env["MUSTER_IMAGE"] = command.image;
    if (!command.mpi_args.empty()) env["MUSTER_MPI_ARGS"] = shell_quote(command.mpi_args);
    if (std::string hosts = join(launch.nodes, ","); hosts.size() < kLongestVariable) {
      env["MUSTER_HOSTS"] = std::move(hosts);
    } else {
      env["MUSTER_HOSTLIST"] = compress_hostlist(launch.nodes);
    }
    words.insert(words.begin(), config_.launcher.begin(), config_.launcher.end());
    return {{"this machine", std::move(words), std::move(env)}};
  }

  void start(const Launch& launch) override {
    try {
      Invocation launcher = std::move(describe(launch)[0]);
      jobs_.start(launch.job, {{.words = std::move(launcher.words), .env = std::move(launcher.env)}});
    } catch (const CouldNotTest& error) {
      events_.emplace_back(
          JobEnded{launch.job, {.kind = JobEnd::Kind::kNotLaunched, .message = error.what()}});
    }
  }

  void stop(const std::string& job) override { jobs_.stop(job); }

  std::vector<Event> wait(Time until) override {
    Poller poller;
    poller.wake_by(events_.empty() ? until : Time());
    jobs_.watch(poller);
    poller.wait();
    watch_.collect(events_);
    jobs_.collect(events_);
    return std::exchange(events_, {});
  }

  Strings close() override { return jobs_.close(); }

 private:
  BackendConfig config_;
  InventoryWatch watch_;
  ProcessJobs jobs_;
  std::vector<Event> events_;
};

}  // namespace

std::unique_ptr<Backend> make_command_backend(const BackendConfig& config) {
  if (config.launcher.empty()) throw InvalidInput("the command backend needs --launcher");
  if (!find_program(config.launcher[0]))
    throw InvalidInput("the launcher {} is not a program that can be run here", config.launcher[0]);
  return std::make_unique<CommandBackend>(config);
}

}  // namespace muster
