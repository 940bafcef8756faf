#include "cli/slurm_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "base/shell_words.h"
#include "run/convictions/limit.h"

namespace muster::cli {
namespace {

void read_drain_flags(const Arguments& arguments, BackendConfig& config) {
  if (!arguments.has("--drain")) {
    if (arguments.has("--drain-limit")) throw InvalidInput("--drain-limit has no effect without --drain");
    return;
  }
  if (!contains({"slurm", "ssh", "command"}, config.name))
    throw InvalidInput("--drain is for --backend slurm or ssh or command, and the backend is " + config.name);
  if (!find_program("scontrol")) throw InvalidInput("--drain needs Slurm's scontrol, which is not in PATH");
  config.drain_percent = parse_percent(arguments.value("--drain-limit", "10%"), "--drain-limit");
}

}  // namespace

std::vector<Parameter> slurm_parameters() {
  constexpr auto kSwitch = Parameter::Takes::kNothing;
  std::vector<Parameter> parameters = {
      {.names = "--partition",
       .value_name = "NAME",
       .help = "The partition to test (default Slurm's default)"},
      {.names = "--account", .value_name = "NAME", .help = "The account to charge"},
      {.names = "--reservation", .value_name = "NAME", .help = "Test this reservation's nodes"},
      {.names = "--qos", .value_name = "NAME", .help = "The job's quality of service"},
      {.names = "--time-limit",
       .value_name = "TIME",
       .help = "The job's time limit (default the partition's)"},
      {.names = "--queue-timeout",
       .value_name = "TIME",
       .help = "Give up after so long in the queue (default never)"},
      {.names = "--when-idle",
       .takes = kSwitch,
       .help = "Test only the nodes that are idle now, and give way to any job that waits for them"},
      {.names = "--slurm-timeout",
       .value_name = "TIME",
       .help = "How long slurmctld may be away (default 60s)"},
      {.names = "--salloc-args",
       .value_name = "ARGS",
       .help = "More for salloc, as --salloc-args='--constraint=h100'"},
      {.names = "--srun-args", .value_name = "ARGS", .help = "More for every srun"},
      {.names = "--mpi", .value_name = "PLUGIN", .help = "srun's MPI plugin (default the site's, else pmix)"},
      {.names = "--container-image",
       .value_name = "IMAGE",
       .help = "Run everything in this image, through pyxis"},
      {.names = "--pyxis", .takes = kSwitch, .help = "Run each workload in the image that it names"},
      {.names = "--container-mounts", .value_name = "LIST", .help = "pyxis's mounts, as SOURCE:TARGET,..."},
      {.names = "--drain", .takes = kSwitch, .help = "Drain convicted nodes, and resume those that now pass"},
      {.names = "--drain-limit",
       .value_name = "SHARE",
       .help = "How much of the cluster muster may keep drained (default 10%)"},
  };
  for (Parameter& parameter : parameters) parameter.group = "Slurm";
  return parameters;
}

void read_slurm_flags(const Arguments& arguments, BackendConfig& config) {
  read_drain_flags(arguments, config);
  for (const Parameter& parameter : slurm_parameters()) {
    if (config.name == "slurm" || parameter.names.starts_with("--drain") || !arguments.has(parameter.names))
      continue;
    throw InvalidInput(
        fmt::format("{} is for --backend slurm, and the backend is {}", parameter.names, config.name));
  }
  if (config.name != "slurm") return;
  SlurmSettings& settings = config.slurm;
  Environment env = own_environment();
  settings.own_job = std::ranges::any_of(Strings{"--partition", "--account", "--reservation", "--qos",
                                                 "--time-limit", "--salloc-args", "--when-idle"},
                                         [&](const std::string& flag) { return arguments.has(flag); });
  // salloc's own defaults, of which these two decide what there is to test.
  settings.partition = arguments.value("--partition", env["SALLOC_PARTITION"]);
  settings.reservation = arguments.value("--reservation", env["SALLOC_RESERVATION"]);
  settings.account = arguments.value("--account");
  settings.qos = arguments.value("--qos");
  settings.time_limit = duration_flag(arguments, "--time-limit");
  settings.queue_timeout = duration_flag(arguments, "--queue-timeout");
  settings.when_idle = arguments.has("--when-idle");
  if (settings.when_idle && settings.queue_timeout)
    throw InvalidInput("--queue-timeout has no effect with --when-idle, which never waits in the queue");
  settings.patience = duration_flag(arguments, "--slurm-timeout").value_or(settings.patience);
  settings.salloc_args = shell_split(arguments.value("--salloc-args"));
  settings.srun_args = shell_split(arguments.value("--srun-args"));
  settings.mpi = arguments.value("--mpi");
  settings.container_image = arguments.value("--container-image");
  settings.container_mounts = arguments.value("--container-mounts");
  settings.pyxis = arguments.has("--pyxis");
  if (!settings.container_mounts.empty() && settings.container_image.empty() && !settings.pyxis)
    throw InvalidInput("--container-mounts has no effect without --container-image or --pyxis");
}

}  // namespace muster::cli
