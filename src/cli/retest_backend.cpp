#include "cli/retest_backend.h"

#include <cstdlib>
#include <filesystem>

#include "backends/factory/factory.h"
#include "base/poller.h"
#include "cli/backend_flags.h"
#include "features/nvlink/feed/adviser.h"
#include "formats/doc/fields.h"
#include "run/convictions/drain.h"
#include "run/history/convictions.h"
#include "run/plan/retest/retest.h"
#include "run/prepare/retest.h"

namespace muster::cli {
namespace {

/// By flag, the field of a stored BackendConfig that it replaces. Those of Slurm's settings have a dot.
const std::vector<std::pair<std::string, std::string>>& replaceable_settings() {
  static const std::vector<std::pair<std::string, std::string>> settings = {
      {"--launcher", "launcher"},
      {"--ssh", "ssh"},
      {"--remote-dir", "remoteDir"},
      {"--probe-dir", "probeDir"},
      {"--partition", "slurm.partition"},
      {"--account", "slurm.account"},
      {"--reservation", "slurm.reservation"},
      {"--qos", "slurm.qos"},
      {"--time-limit", "slurm.timeLimitMs"},
      {"--queue-timeout", "slurm.queueTimeoutMs"},
      {"--drain", "drainPercent"},
  };
  return settings;
}

/// As the earlier run had it, under the flags. Returns whether it has an inventory that describes the nodes.
bool configure_again(const Conviction& conviction, const Run& earlier, Arguments arguments,
                     BackendConfig& config) {
  Doc stored = earlier.header.backend_config;
  const std::string path = stored["inventoryPath"].text();
  std::error_code ignored;
  bool described = arguments.has("--inventory") || arguments.has("--hosts");
  // Read again, it shows a repair.
  if (!described && std::filesystem::is_regular_file(path, ignored)) {
    arguments.set("--inventory", {path});
    described = true;
  }
  const bool has_own_nodes = earlier.header.simulated || (earlier.header.traits().plays_nodes &&
                                                          stored["inventorySource"].text().empty());
  if (!described && !has_own_nodes)
    arguments.set("--hosts", {join(retest::candidates_for(conviction), "\n")});
  arguments.set("--backend", {earlier.header.backend});
  const Doc given = to_doc(read_backend_config(arguments));
  for (const auto& [flag, field] : replaceable_settings()) {
    if (!arguments.has(flag)) continue;
    const std::string key = field.substr(field.find('.') + 1);
    if (key == field) stored.set(key, given[key]);
    if (key != field) stored.find("slurm")->set(key, given["slurm"][key]);
  }
  for (const char* key : {"inventory", "inventorySource", "inventoryPath"}) {
    if (described || !has_own_nodes) stored.set(key, given[key]);
  }
  config = from_doc<BackendConfig>(stored);
  // A partner that Slurm no longer has is no mistake of the user's.
  if (!described && !has_own_nodes) config.inventory_source = "the test's nodes";
  config.slurm.when_idle = false;
  // Another run may have drained it. A limit of none lets it be tested and resumed, and drains nothing.
  if (!config.drain_percent && conviction.is_real() && (config.traits().on_slurm() || has_slurm()))
    config.drain_percent = 0;
  return described;
}

/// They choose the network that is tested, so the caller's own must not stand in for them.
void inherit_variables(const RunHeader& earlier) {
  const Doc* kept = earlier.backend_config.find(history::kEnvironmentKey);
  if (kept == nullptr) return;
  for (const auto& [name, value] : network_settings()) unsetenv(name.c_str());
  for (const auto& [name, value] : kept->members()) setenv(name.c_str(), value.text().c_str(), 1);
}

}  // namespace

std::vector<Parameter> retest_backend_parameters() {
  std::vector<Parameter> parameters = backend_parameters();
  std::erase_if(parameters, [](const Parameter& parameter) {
    return !contains(Strings{"--backend", "--inventory", "--hosts"}, parameter.names) &&
           std::ranges::count(replaceable_settings(), parameter.names,
                              &std::pair<std::string, std::string>::first) == 0;
  });
  for (Parameter& parameter : parameters) {
    parameter.group = "In place of the convicting run's";
    if (parameter.names != "--backend") continue;
    parameter.help = "Only the convictions made on this backend";
    parameter.group = "Options";
  }
  return parameters;
}

PreparedRun prepare_retest(const Conviction& conviction, const Run& earlier,
                           const std::set<std::string>& avoided, const Arguments& arguments) {
  BackendConfig config;
  const bool described = configure_again(conviction, earlier, arguments, config);
  inherit_variables(earlier.header);
  PreparedRun prepared{.backend = make_backend(config)};
  const auto fabric = nvlink::adviser_for(earlier.header);
  catch_interrupts();
  prepared.run = open_retest(conviction, earlier, avoided, *prepared.backend, described, fabric.get());
  Doc& stored = prepared.run.header.backend_config = header_for(config).backend_config;
  if (fabric) stored.set(kFabricKey, earlier.header.backend_config[kFabricKey]);
  return prepared;
}

}  // namespace muster::cli
