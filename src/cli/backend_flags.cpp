#include "cli/backend_flags.h"

#include <filesystem>

#include "backends/factory/factory.h"
#include "backends/sim/description.h"
#include "base/error.h"
#include "base/files.h"
#include "base/shell_words.h"
#include "cli/kubernetes_runs.h"
#include "cli/output.h"
#include "cli/slurm_flags.h"
#include "cli/topology_flags.h"

namespace muster::cli {
namespace {

/// A path with spaces is one word; anything else is split as a shell would. A path is made absolute, so that
/// the run can be resumed from another folder.
Strings command_words(const std::string& text) {
  Strings words = find_program(text) ? Strings{text} : shell_split(text);
  if (!words.empty() && contains(words[0], "/"))
    words[0] = std::filesystem::absolute(words[0]).lexically_normal();
  return words;
}

/// A package holds a folder for the other architecture.
std::string probe_folder(const std::string& given) {
  namespace fs = std::filesystem;
  const bool packaged = (given == "aarch64" || given == "x86_64") && !fs::is_directory(given);
  return packaged ? fs::path(own_program_path()).parent_path() / given : fs::absolute(given);
}

void check_backend_flags(const Arguments& arguments, const std::string& backend) {
  const std::vector<std::pair<std::string, Strings>> users = {
      {"--nodes", {"local"}},
      {"--launcher", {"command"}},
      {"--ssh", {"ssh"}},
      {"--remote-dir", {"ssh", "slurm"}},
      {"--probe-dir", {"local", "ssh", "slurm", "command"}},
      {"--agent-timeout", {"local", "ssh", "slurm"}},
      {"--counters", {"local", "ssh", "slurm", "kubernetes", "command"}},
  };
  for (const auto& [flag, backends] : users) {
    if (arguments.has(flag) && !contains(backends, backend)) {
      throw InvalidInput("{} is for --backend {}, and the backend is {}", flag, join(backends, " or "),
                         backend);
    }
  }
  const bool listed = arguments.has("--inventory") || arguments.has("--hosts");
  if (listed && arguments.has("--nodes"))
    throw InvalidInput("--nodes does not go with --inventory or --hosts");
  if (!listed && backend_traits(backend).needs_nodes) {
    throw InvalidInput("the {} backend needs to be told the nodes: give --inventory FILE or --hosts LIST",
                       backend);
  }
}

}  // namespace

std::vector<Parameter> backend_parameters() {
  std::vector<Parameter> parameters = {
      value_flag("--backend", "NAME", "How jobs are started (default local)",
                 {"local", "ssh", "slurm", "kubernetes", "command", "sim"}),
      list_flag("--inventory", "FILE",
                "The nodes: a host list, a SimulatedCluster, or any sources of muster topology"),
      value_flag("--hosts", "LIST", "The nodes, such as gpu[01-16]"),
      value_flag("--nodes", "N", "local: how many nodes this machine plays (default 4)"),
      value_flag("--launcher", "CMD", "command: runs once for each group, with the workload's words"),
      value_flag("--ssh", "CMD", "ssh: the client and its options, such as 'ssh -l admin -J bastion'"),
      value_flag("--remote-dir", "DIR",
                 "ssh, slurm: where hosts keep the probe during the run (default /tmp)"),
      value_flag("--probe-dir", "DIR",
                 "Holds another build of muster-probe; aarch64 and x86_64 are the package's"),
      value_flag("--agent-timeout", "TIME", "Silence after which an agent counts as lost (default 30s)"),
      value_flag(
          "--counters", "WHETHER",
          "Read error counters around each job (default on; off for command; the probe's for kubernetes)",
          {"on", "off"}),
  };
  for (Parameter& parameter : parameters) parameter.group = "Where to run";
  append(parameters, slurm_parameters());
  return parameters;
}

BackendConfig read_backend_config(const Arguments& arguments) {
  BackendConfig config{.name = arguments.value("--backend", "local"),
                       .remote_dir = arguments.value("--remote-dir")};
  check_backend_flags(arguments, config.name);
  read_slurm_flags(arguments, config);
  check_kubernetes_flags(arguments);
  if (arguments.all("--inventory").size() + arguments.all("--hosts").size() > 1) {
    merge_inventories(arguments, config);
  } else if (arguments.has("--inventory")) {
    const std::string path = arguments.value("--inventory");
    config.inventory = read_text_file(path);
    config.inventory_source = input_name(path);
    if (path != "-") config.inventory_path = std::filesystem::absolute(path);
    if (trim(config.inventory).empty()) throw InvalidInput(config.inventory_source + " lists no node");
    if (!config.traits().simulated && sim::names_simulated_cluster(config.inventory))
      throw InvalidInput(config.inventory_source + " describes a simulated cluster: add --backend sim");
  } else if (arguments.has("--hosts")) {
    config.inventory = arguments.value("--hosts");
    config.inventory_source = "--hosts";
  }
  config.local_nodes = count_flag(arguments, "--nodes", 1, 256).value_or(4);
  if (arguments.has("--launcher")) config.launcher = command_words(arguments.value("--launcher"));
  if (arguments.has("--ssh")) config.ssh = command_words(arguments.value("--ssh"));
  if (arguments.has("--probe-dir")) config.probe_dir = probe_folder(arguments.value("--probe-dir"));
  config.agent_timeout =
      duration_flag(arguments, "--agent-timeout", std::chrono::seconds(1)).value_or(config.agent_timeout);
  config.counters =
      arguments.has("--counters") ? arguments.value("--counters") == "on" : config.traits().counts;
  return config;
}

std::unique_ptr<Backend> make_backend(const BackendConfig& config) {
  return muster::make_backend(config, [](const std::string& notice) { print_notice("", notice); });
}

}  // namespace muster::cli
