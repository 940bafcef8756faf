#include "backends/factory/factory.h"

#include "backends/command/command_backend.h"
#include "backends/common/bare_command.h"
#include "backends/common/counting.h"
#include "backends/hosts/local_backend.h"
#include "backends/hosts/ssh_backend.h"
#include "backends/sim/sim_backend.h"
#include "backends/slurm/slurm_backend.h"
#include "base/error.h"

namespace muster {

std::unique_ptr<Backend> make_backend(const BackendConfig& config,
                                      const std::function<void(const std::string&)>& notify) {
  const std::map<std::string, std::function<std::unique_ptr<Backend>()>> makers = {
      {"local", [&] { return make_local_backend(config); }},
      {"ssh", [&] { return make_ssh_backend(config); }},
      {"slurm", [&] { return make_slurm_backend(config, notify); }},
      {"command", [&] { return make_command_backend(config); }},
      {"sim", [&] { return make_sim_backend(config.inventory, config.inventory_source); }}};
  if (!makers.contains(config.name)) throw InvalidInput("this muster has no backend '" + config.name + "'");
  std::unique_ptr<Backend> backend = makers.at(config.name)();
  return config.counters ? with_counters(std::move(backend), Counted::kEveryJob) : std::move(backend);
}

Environment network_settings() {
  Environment env = own_network_variables();
  // Drills and logging are for one run.
  std::erase_if(env, [](const auto& variable) {
    return variable.first.starts_with("MUSTER_") || variable.first.starts_with("NCCL_DEBUG");
  });
  return env;
}

}  // namespace muster
